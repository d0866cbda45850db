import { checkIcon } from '@jupyterlab/ui-components';
import React, { ReactNode } from 'react';

import { ICleanResult, IRestoreResult } from '../api/types';
import { items, printable, shorten, size } from '../format';
import { Change } from '../models/cleanup';
import { usePanel } from './context';
import { Busy, Notice } from './parts';

/** The change that is running, or what the last one did. */
export function Outcome(): JSX.Element | null {
  const { workspace } = usePanel();
  const { change, failure, isWorking } = workspace.cleanup;
  if (failure) {
    return <Notice tone="error">{shorten(failure, workspace.home)}</Notice>;
  }
  if (!change?.job?.result || change.kind === 'preview') {
    return change && isWorking ? <Progress change={change} /> : null;
  }
  return change.kind === 'restore' ? (
    <Restored result={change.job.result} />
  ) : (
    <Freed result={change.job.result} />
  );
}

function Progress(props: { change: Change }): JSX.Element {
  const { trans, workspace } = usePanel();
  const { kind, job } = props.change;
  const progress = job?.progress;
  const doing = {
    preview: trans.__('Counting…'),
    restore: trans.__('Restoring…'),
    delete: progress
      ? trans.__(
          '%1: %2 freed',
          printable(progress.title),
          size(progress.freed_bytes)
        )
      : trans.__('Deleting…')
  };
  return <Busy onCancel={() => workspace.cleanup.cancel()}>{doing[kind]}</Busy>;
}

function Freed(props: { result: ICleanResult }): JSX.Element {
  const { trans } = usePanel();
  const { freed_bytes: freed, items } = props.result;
  const didAny = items.some(({ status }) => /cleaned|partial/.test(status));
  return (
    <Report
      didAny={didAny}
      remarks={items.map(({ title, reason }) => [title, reason])}
    >
      {didAny
        ? trans.__('Freed %1', size(freed))
        : trans.__('Nothing was freed.')}
    </Report>
  );
}

function Restored(props: { result: IRestoreResult }): JSX.Element {
  const { trans } = usePanel();
  const all = props.result.items;
  const done = all.filter(({ status }) => status === 'restored').length;
  return (
    <Report
      didAny={done > 0}
      remarks={all.map(({ path, reason }) => [path, reason])}
    >
      {done
        ? trans.__('Restored %1', items(done, trans))
        : trans.__('Nothing was restored.')}
    </Report>
  );
}

function Report(props: {
  didAny: boolean;
  remarks: [string | null, string | null][];
  children: ReactNode;
}): JSX.Element {
  const { trans, workspace } = usePanel();
  return (
    <div className="gpuws-outcome" role="status">
      <strong className={props.didAny ? 'gpuws-freed' : ''}>
        {props.didAny && <checkIcon.react tag="span" />}
        {props.children}
      </strong>
      {props.remarks.map(
        ([subject, reason], index) =>
          reason && (
            <div key={index} className="gpuws-small gpuws-quiet">
              {shorten(subject ?? trans.__('An item'), workspace.home)}:{' '}
              {shorten(reason, workspace.home)}.
            </div>
          )
      )}
    </div>
  );
}
