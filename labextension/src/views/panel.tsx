import { LabIcon, ReactWidget } from '@jupyterlab/ui-components';
import { Message } from '@lumino/messaging';
import React from 'react';

import { CleanupSection } from './cleanup';
import { Context, IContext, usePanel } from './context';
import { DiskFullNotice } from './diskFull';
import { EnvironmentSection } from './environment';
import { GpuSection } from './gpus';
import { Busy, Button, Notice } from './parts';
import { StorageSection } from './storage';

const AGE_REDRAW_MS = 30_000;

const cardIcon = new LabIcon({
  name: 'gpuws:card',
  svgstr: `<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">
    <path class="jp-icon3" fill="#616161" fill-rule="evenodd" d="M1 3h3v2h17a2 2 0 0 1 2 2v9a2 2 0 0 1-2 2h-2v3H8v-3H4v3H2V5H1zm3 4v9h17V7zm11.5 1a3.5 3.5 0 1 1 0 7 3.5 3.5 0 0 1 0-7m0 2a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3M6 9h4v2H6zm0 3h4v2H6z"/>
  </svg>`
});

export class Panel extends ReactWidget {
  private readonly clock = setInterval(() => this.update(), AGE_REDRAW_MS);

  constructor(private readonly context: IContext) {
    super();
    this.id = 'gpuws-panel';
    this.title.icon = cardIcon;
    this.title.caption = context.trans.__('GPU Workspace');
    this.addClass('gpuws-panel');
    context.workspace.changed.connect(() => this.update(), this);
  }

  override dispose(): void {
    clearInterval(this.clock);
    this.context.workspace.dispose();
    super.dispose();
  }

  protected override render(): JSX.Element {
    // A new object each time, so that every view draws the model as it now is.
    return (
      <Context.Provider value={{ ...this.context }}>
        <Sections />
      </Context.Provider>
    );
  }

  override processMessage(message: Message): void {
    super.processMessage(message);
    if (/^after-(show|hide|attach|detach)$/.test(message.type)) {
      this.context.workspace.setVisible(this.isVisible);
    }
  }
}

function Sections(): JSX.Element {
  const { trans, workspace } = usePanel();
  const { value, error } = workspace.info;
  if (error || !value) {
    return (
      <div className="gpuws-body">
        {error ? (
          <Notice tone="warning">
            {error}{' '}
            <Button kind="link" onClick={() => workspace.load()}>
              {trans.__('Try again')}
            </Button>
          </Notice>
        ) : (
          <Busy>{trans.__('Connecting…')}</Busy>
        )}
      </div>
    );
  }
  return (
    <>
      <DiskFullNotice />
      <StorageSection />
      <CleanupSection />
      <GpuSection />
      <EnvironmentSection />
    </>
  );
}
