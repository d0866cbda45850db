import { LabIcon } from '@jupyterlab/ui-components';
import React from 'react';

import { shorten } from '../format';
import { CleanupSection } from './cleanup';
import { IContext, usePanel } from './context';
import { DiskFullNotice } from './diskFull';
import { EnvironmentSection } from './environment';
import { GpuSection } from './gpus';
import { Connected, Notice } from './parts';
import { ServerSection } from './server';
import { StorageSection } from './storage';
import { ViewWidget } from './widget';

const AGE_REDRAW_MS = 30_000;

export const cardIcon = new LabIcon({
  name: 'gpuws:card',
  svgstr: `<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">
    <path class="jp-icon3" fill="#616161" fill-rule="evenodd" d="M1 3h3v2h17a2 2 0 0 1 2 2v9a2 2 0 0 1-2 2h-2v3H8v-3H4v3H2V5H1zm3 4v9h17V7zm11.5 1a3.5 3.5 0 1 1 0 7 3.5 3.5 0 0 1 0-7m0 2a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3M6 9h4v2H6zm0 3h4v2H6z"/>
  </svg>`
});

export class Panel extends ViewWidget {
  private readonly clock = setInterval(this.redraw, AGE_REDRAW_MS);

  constructor(context: IContext) {
    super(context, Sections, isVisible =>
      context.workspace.setVisible('panel', isVisible)
    );
    this.id = 'gpuws-panel';
    this.title.icon = cardIcon;
    this.title.caption = context.trans.__('GPU Workspace');
    this.addClass('gpuws-panel');
    this.disposed.connect(() => {
      clearInterval(this.clock);
      context.workspace.dispose();
    });
  }
}

function Sections(): JSX.Element {
  return (
    <Connected>
      <DiskFullNotice />
      <SettingsProblems />
      <StorageSection />
      <CleanupSection />
      <GpuSection />
      <EnvironmentSection />
      <ServerSection />
    </Connected>
  );
}

function SettingsProblems(): JSX.Element | null {
  const { workspace } = usePanel();
  const problems = workspace.info.value?.problems ?? [];
  return problems.length ? (
    <div className="gpuws-body">
      {problems.map(problem => (
        <Notice key={problem} tone="warning">
          {shorten(problem, workspace.home)}
        </Notice>
      ))}
    </div>
  ) : null;
}
