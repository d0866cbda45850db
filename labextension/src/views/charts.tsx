// The last ten minutes of every GPU, in the main area.

import React from 'react';

import { IGpu } from '../api/types';
import { figure, size } from '../format';
import { holdings } from '../models/holdings';
import { IContext, usePanel } from './context';
import { Remarks, State, Title } from './gpus';
import { Holdings } from './owners';
import { cardIcon } from './panel';
import { Loaded } from './parts';
import { Measure, minutesShown, Plot, valueOf } from './plot';
import { ViewWidget } from './widget';

export function createCharts(context: IContext): ViewWidget {
  const { trans, workspace } = context;
  const widget = new ViewWidget(context, Charts, isVisible =>
    workspace.gpus.setViewing('charts', isVisible)
  );
  widget.id = 'gpuws-charts';
  widget.title.label = trans.__('GPUs');
  widget.title.icon = cardIcon;
  widget.title.closable = true;
  widget.addClass('gpuws-panel');
  void workspace.info.refresh();
  return widget;
}

function Charts(): JSX.Element {
  const { trans, workspace } = usePanel();
  return (
    <div className="gpuws-body">
      <Loaded
        reading={workspace.gpus.status}
        waiting={trans.__('Asking the driver…')}
      >
        {status => (
          <>
            <State status={status} />
            <div className="gpuws-cards">
              {status.gpus.map(gpu => (
                <div key={gpu.index} className="gpuws-card">
                  <Title gpu={gpu} />
                  <Chart gpu={gpu} measure="busy" />
                  <Chart gpu={gpu} measure="memory" />
                  <Remarks gpu={gpu} />
                  <Holdings holdings={holdings([gpu])} />
                </div>
              ))}
            </div>
            {status.gpus.length > 0 && (
              <span className="gpuws-quiet gpuws-small">
                {trans.__('Nothing is recorded while nobody is looking.')}
              </span>
            )}
          </>
        )}
      </Loaded>
    </div>
  );
}

function Chart(props: { gpu: IGpu; measure: Measure }): JSX.Element | null {
  const { trans, workspace } = usePanel();
  const { gpu, measure } = props;
  const values = workspace.gpus
    .pointsOf(gpu)
    .flatMap(point => valueOf(point, measure) ?? []);
  if (!values.length) {
    return null;
  }
  const minutes = minutesShown(workspace.gpus.pointsOf(gpu));
  const mean = values.reduce((sum, value) => sum + value) / values.length;
  const [title, summary, top] =
    measure === 'busy'
      ? [
          trans.__('%1 busy', figure(gpu.utilization_percent, '%')),
          trans.__('mean %1', figure(mean, '%')),
          '100%'
        ]
      : [
          trans.__('%1 used', size(gpu.memory_used_bytes)),
          trans.__('peak %1', size(Math.max(...values))),
          size(gpu.memory_total_bytes)
        ];
  return (
    <div className="gpuws-chart">
      <div className="gpuws-line">
        <span>
          {title} <span className="gpuws-note">{summary}</span>
        </span>
        <span className="gpuws-note">{trans.__('of %1', top)}</span>
      </div>
      <Plot gpu={gpu} measure={measure} label={`${title}, ${summary}`} />
      <div className="gpuws-line gpuws-note">
        <span>{trans.__('%1 min ago', minutes)}</span>
        <span>{trans.__('%1 min ago', minutes / 2)}</span>
        <span>{trans.__('now')}</span>
      </div>
    </div>
  );
}
