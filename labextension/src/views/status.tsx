// The status bar's item. It colours only what is at fault.

import React from 'react';

import { IGpu } from '../api/types';
import {
  figure,
  longDuration,
  share,
  worstPercent,
  WARNING_PERCENT
} from '../format';
import { JOB_WARNING_SECONDS } from '../models/allowance';
import { IContext, usePanel } from './context';
import { ViewWidget } from './widget';

export function createStatus(context: IContext): ViewWidget {
  const widget = new ViewWidget(context, Status, isVisible =>
    context.workspace.gpus.setViewing('status', isVisible)
  );
  widget.addClass('gpuws-status');
  return widget;
}

function Status(): JSX.Element {
  const { trans, jupyter } = usePanel();
  return (
    <button
      title={trans.__('Show the disk and the GPUs')}
      onClick={() => jupyter.run('gpuws:open')}
    >
      <Disk />
      <Gpus />
      <Job />
    </button>
  );
}

function Disk(): JSX.Element | null {
  const { trans, workspace } = usePanel();
  const { value: limit, error } = workspace.limit;
  const percent = limit && !error ? worstPercent(limit) : null;
  if (percent === null) {
    return null;
  }
  return (
    <Part isAlarm={percent >= WARNING_PERCENT}>
      {trans.__('Disk %1%', percent)}
    </Part>
  );
}

function Gpus(): JSX.Element | null {
  const { trans, workspace } = usePanel();
  const { value: status, error } = workspace.gpus.status;
  if (!status || error || workspace.gpus.hasNone) {
    return null;
  }
  if (status.state !== 'ok') {
    return <Part isAlarm>{trans.__('GPU unavailable')}</Part>;
  }
  const gpus = status.gpus.filter(gpu => gpu.visible !== false);
  if (!gpus.length) {
    return <Part isAlarm>{trans.__('GPUs hidden')}</Part>;
  }
  const sum = (read: (gpu: IGpu) => number | null): [number | null, number] => {
    const known = gpus.flatMap(gpu => read(gpu) ?? []);
    return [known.length ? known.reduce((a, b) => a + b) : null, known.length];
  };
  const [busy, counted] = sum(gpu => gpu.utilization_percent);
  const [used] = sum(gpu => gpu.memory_used_bytes);
  const [total] = sum(gpu => gpu.memory_total_bytes);
  const figures = [
    busy !== null && figure(busy / counted, '%'),
    used !== null && share(used, total, trans)
  ];
  return (
    <Part isAlarm={false}>
      {trans._n('GPU', '%1 GPUs', gpus.length)}{' '}
      {figures.filter(Boolean).join(' · ')}
    </Part>
  );
}

function Job(): JSX.Element | null {
  const { trans, workspace } = usePanel();
  const { value, jobSecondsLeft: left } = workspace.allowance;
  if (!value?.job) {
    return null;
  }
  return (
    <Part isAlarm={left !== null && left <= JOB_WARNING_SECONDS}>
      {trans.__('Job %1', value.job.id)}
      {left !== null && ` · ${trans.__('%1 left', longDuration(left, trans))}`}
    </Part>
  );
}

function Part(props: {
  isAlarm: boolean;
  children: React.ReactNode;
}): JSX.Element {
  return (
    <span className={props.isAlarm ? 'gpuws-mod-alarm' : ''}>
      {props.children}
    </span>
  );
}
