import { LabIcon, ReactWidget } from '@jupyterlab/ui-components';
import { Message } from '@lumino/messaging';
import React from 'react';

import { CleanupSection } from './cleanup';
import { Context, IContext, usePanel } from './context';
import { EnvironmentSection } from './environment';
import { GpuSection } from './gpus';
import { Busy, Button, Notice } from './parts';
import { StorageSection } from './storage';

const AGE_REDRAW_MS = 30_000;

const chipIcon = new LabIcon({
  name: 'gpuws:chip',
  svgstr: `<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">
    <path class="jp-icon3" fill="#616161" fill-rule="evenodd" d="M8 2h2v3h4V2h2v3h1a2 2 0 0 1 2 2v1h3v2h-3v4h3v2h-3v1a2 2 0 0 1-2 2h-1v3h-2v-3h-4v3H8v-3H7a2 2 0 0 1-2-2v-1H2v-2h3v-4H2V8h3V7a2 2 0 0 1 2-2h1zM7 7v10h10V7zm1.5 6h2v3h-2zm2.5-2h2v5h-2zm2.5-2.5h2V16h-2z"/>
  </svg>`
});

export class Panel extends ReactWidget {
  private readonly clock = setInterval(() => this.update(), AGE_REDRAW_MS);

  constructor(private readonly context: IContext) {
    super();
    this.id = 'gpuws-panel';
    this.title.icon = chipIcon;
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
      <StorageSection />
      <CleanupSection />
      <GpuSection />
      <EnvironmentSection />
    </>
  );
}
