// Time and money. jupyter_gpuws/render/cost.py says the same.

import React from 'react';

import { ICost, ISlurmJob } from '../api/types';
import { longDuration, money, printable, size } from '../format';
import { JOB_WARNING_SECONDS } from '../models/allowance';
import { usePanel } from './context';
import { Button, Loaded, Notice, Section } from './parts';
import { idleAction, idleNews, snooze } from './warnings';

const LEAST_SAVING = 0.01;

export function ServerSection(): JSX.Element {
  const { trans, workspace } = usePanel();
  const cost = workspace.allowance.value?.cost;
  const hasPrices =
    typeof (cost?.running_cost ?? cost?.storage_monthly_price) === 'number';
  return (
    <Section
      name="server"
      title={trans.__('Time and cost')}
      detail={hasPrices && trans.__('estimates')}
    >
      <Loaded reading={workspace.allowance} waiting={trans.__('Asking…')}>
        {({ cost, job }) => (
          <>
            {job && <Job job={job} />}
            <Costs cost={cost} />
            <Idle />
          </>
        )}
      </Loaded>
    </Section>
  );
}

/** What freeing so many bytes is worth, where storage has a price. */
export function Saving(props: { bytes: number | null }): JSX.Element | null {
  const { trans, workspace } = usePanel();
  const { allowance } = workspace;
  const saving = allowance.monthlyCostOf(props.bytes ?? 0);
  if (!saving || saving < LEAST_SAVING || !allowance.value) {
    return null;
  }
  const amount = money(saving, allowance.value.cost.currency, trans);
  return (
    <div className="gpuws-note">
      {trans.__('Saves an estimated %1 a month.', amount)}
    </div>
  );
}

function Job({ job }: { job: ISlurmJob }): JSX.Element {
  const { trans, workspace } = usePanel();
  const left = workspace.allowance.jobSecondsLeft;
  const gpus = job.gpu_count
    ? trans._n('%1 GPU', '%1 GPUs', job.gpu_count)
    : trans.__('no GPU');
  const numbers = printable(job.node_gpus.join(', '));
  const open = job.unlimited
    ? trans.__('no time limit')
    : trans.__('end unknown');
  return (
    <div>
      <Figure
        name={trans.__('Slurm job %1', job.id)}
        isAlarm={left !== null && left <= JOB_WARNING_SECONDS}
      >
        {left === null ? open : trans.__('%1 left', longDuration(left, trans))}
      </Figure>
      <div className="gpuws-note">
        {numbers
          ? trans.__('%1, numbered %2 on the node', gpus, numbers)
          : gpus}
      </div>
    </div>
  );
}

function Costs({ cost }: { cost: ICost }): JSX.Element {
  const { trans, workspace } = usePanel();
  const amount = (value: number | null) =>
    value === null ? '' : money(value, cost.currency, trans);
  const time = (seconds: number | null) => longDuration(seconds ?? 0, trans);
  const scan = workspace.storage?.top.value;
  const isOfHome = scan?.complete && scan.path === workspace.home;
  const stored = isOfHome ? scan.bytes : cost.storage_bytes;
  const monthly = workspace.allowance.monthlyCostOf(stored ?? 0);
  return (
    <>
      <Figure name={trans.__('Running for %1', time(cost.running_seconds))}>
        {amount(cost.running_cost)}
      </Figure>
      {cost.idle_seconds !== null && (
        <Figure name={trans.__('With GPUs idle: %1', time(cost.idle_seconds))}>
          {amount(cost.idle_cost)}
        </Figure>
      )}
      {monthly !== null && stored !== null && (
        <Figure name={trans.__('%1 for a month', size(stored))}>
          {amount(monthly)}
        </Figure>
      )}
    </>
  );
}

function Idle(): JSX.Element | null {
  const context = usePanel();
  const { trans, workspace } = context;
  const { value, actionSecondsLeft } = workspace.allowance;
  const idle = value?.idle;
  if (!idle?.too_long) {
    return null;
  }
  return (
    <Notice tone="warning">
      {idleNews(idle, trans)}{' '}
      {actionSecondsLeft !== null && idleAction(idle, actionSecondsLeft, trans)}{' '}
      {idle.action && (
        <Button kind="link" onClick={() => snooze(context)}>
          {trans.__('Keep running for 2 hours')}
        </Button>
      )}
    </Notice>
  );
}

function Figure(props: {
  name: string;
  isAlarm?: boolean;
  children: string;
}): JSX.Element {
  return (
    <div className="gpuws-line">
      <span>{props.name}</span>
      <span
        className={`gpuws-figure ${props.isAlarm ? 'gpuws-mod-alarm' : ''}`}
      >
        {props.children}
      </span>
    </div>
  );
}
