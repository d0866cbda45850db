// Who holds GPU memory, and the way to get it back.

import { showErrorMessage } from '@jupyterlab/apputils';
import React from 'react';

import { duration, ownerName, printable, ranges, size } from '../format';
import { IHolding } from '../models/holdings';
import { messageOf } from '../models/reading';
import { usePanel } from './context';
import { Button } from './parts';
import { askToRelease } from './release';

const OPENABLE = ['notebook', 'console', 'terminal'];

export function Holdings(props: {
  holdings: IHolding[];
  namesGpus?: boolean;
}): JSX.Element {
  return (
    <>
      {props.holdings.map(holding => (
        <Holding
          key={holding.key}
          holding={holding}
          namesGpus={props.namesGpus}
        />
      ))}
    </>
  );
}

function Holding(props: {
  holding: IHolding;
  namesGpus?: boolean;
}): JSX.Element {
  const context = usePanel();
  const { trans, workspace, jupyter } = context;
  const { holding } = props;
  const { first, processes } = holding;
  const name = ownerName(first, trans);
  // Only this server's kernels have an idle time. Another's is known by a hint alone.
  const isOurKernel = first.idle_seconds !== null;
  const canOpen =
    OPENABLE.includes(first.owner) && (isOurKernel || !!first.terminal);
  const canRelease =
    (isOurKernel || first.orphaned) &&
    workspace.info.value?.read_only === false;
  const pids = new Set(processes.map(process => process.pid));
  const notes = [
    isOurKernel &&
      (first.idle_seconds
        ? trans.__('idle %1', duration(first.idle_seconds, trans))
        : trans.__('running')),
    first.kernel_id && !isOurKernel && trans.__('of another server'),
    first.owner === 'user' &&
      (first.notebook
        ? trans.__('left by %1', printable(first.notebook))
        : trans.__('no notebook')),
    pids.size > 1
      ? trans.__('%1 processes', pids.size)
      : first.command !== null && trans.__('pid %1', first.pid),
    props.namesGpus && trans.__('GPU %1', ranges(holding.gpus))
  ];
  const details = processes.map(({ pid, memory_bytes, command, name }) =>
    printable(`${pid} · ${size(memory_bytes)} · ${command ?? name ?? ''}`)
  );
  const open = () =>
    jupyter
      .openOwner(first)
      .catch(failure =>
        showErrorMessage(trans.__('Cannot open %1', name), messageOf(failure))
      );
  const isReleasing = workspace.gpus.releasing.has(holding.key);
  return (
    <div className="gpuws-holding" title={details.join('\n')}>
      <div>
        {canOpen ? (
          <Button kind="link" onClick={open}>
            {name}
          </Button>
        ) : (
          name
        )}
      </div>
      <span className="gpuws-figure">
        {processes.every(process => process.only_open)
          ? trans.__('has it open')
          : size(holding.bytes)}
      </span>
      {canRelease && (
        <Button
          disabled={isReleasing}
          onClick={() => askToRelease(context, holding.key)}
        >
          {first.orphaned ? trans.__('End…') : trans.__('Stop…')}
        </Button>
      )}
      <div className="gpuws-note">{notes.filter(Boolean).join(' · ')}</div>
    </div>
  );
}
