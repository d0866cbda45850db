// The question before a kernel or a process is stopped. It says what will be lost.

import { Dialog, showDialog, showErrorMessage } from '@jupyterlab/apputils';
import React from 'react';

import { ReleaseRequest } from '../api/types';
import { age, duration, ownerName, printable, size } from '../format';
import { holdings, IHolding } from '../models/holdings';
import { messageOf } from '../models/reading';
import { IContext } from './context';

const NAMED_JOBS = 3;

interface IQuestion {
  title: string;
  body: JSX.Element;
  choices: [string, ReleaseRequest][];
}

export async function askToRelease(
  context: IContext,
  owner: string
): Promise<void> {
  const { trans, workspace } = context;
  const holding = await holdingNow(context, owner);
  if (!holding) {
    return;
  }
  const { title, body, choices } = holding.first.orphaned
    ? aboutProcess(context, holding)
    : aboutKernel(context, holding);
  const { button } = await showDialog({
    title,
    body: (
      <div className="gpuws-dialog">
        {body}
        {holding.bytes !== null && (
          <p>
            {trans.__(
              'That frees up to %1 of GPU memory.',
              size(holding.bytes)
            )}
          </p>
        )}
      </div>
    ),
    buttons: [
      Dialog.cancelButton({ label: trans.__('Cancel') }),
      ...choices.map(([label]) => Dialog.warnButton({ label }))
    ],
    defaultButton: 0 // so that a stray Enter stops nothing
  });
  const chosen = choices.find(([label]) => label === button.label);
  if (!button.accept || !chosen) {
    return;
  }
  const now = await holdingNow(context, owner);
  if (holding.first.idle_seconds && now?.first.idle_seconds === 0) {
    return askToRelease(context, owner); // a cell began while the question stood
  }
  try {
    if (workspace.info.value?.read_only !== false) {
      throw new Error(trans.__('The read_only setting is on.'));
    }
    await workspace.gpus.release(owner, chosen[1]);
  } catch (failure) {
    await showErrorMessage(trans.__('It was not stopped'), messageOf(failure));
  }
}

/** On every GPU, since all of it will go. */
async function holdingNow(
  { jupyter, workspace }: IContext,
  owner: string
): Promise<IHolding | undefined> {
  const { gpus, info } = workspace;
  await Promise.allSettled([
    gpus.status.refresh(),
    info.refresh(),
    jupyter.refreshKernels()
  ]);
  return holdings(gpus.status.value?.gpus ?? []).find(
    each => each.key === owner
  );
}

function aboutKernel(
  { jupyter, trans }: IContext,
  { first, processes }: IHolding
): IQuestion {
  const kernel_id = first.kernel_id ?? '';
  const users = jupyter.usersOf(kernel_id).map(printable);
  const jobs = new Set(processes.flatMap(each => each.command ?? []));
  return {
    title: trans.__('Stop the kernel of %1?', ownerName(first, trans)),
    body: (
      <>
        <p>
          {first.idle_seconds ? (
            trans.__(
              'It has run no cell for %1.',
              duration(first.idle_seconds, trans)
            )
          ) : (
            <strong>{trans.__('It is running a cell right now.')}</strong>
          )}
        </p>
        {users.length > 1 && (
          <p>{trans.__('It is shared by %1.', users.join(', '))}</p>
        )}
        <p>
          {trans.__(
            'All of its variables will be lost, including any model that you have not saved. Its cells and their outputs stay.'
          )}
        </p>
        <p>
          {jobs.size
            ? trans.__('These jobs may be at work, and will end with it:')
            : trans.__('Any job that it started will end with it.')}
        </p>
        {[...jobs].slice(0, NAMED_JOBS).map(command => (
          <p key={command}>
            <code>{printable(command)}</code>
          </p>
        ))}
      </>
    ),
    choices: [
      [trans.__('Restart the kernel'), { action: 'restart', kernel_id }],
      [trans.__('Stop the kernel'), { action: 'stop', kernel_id }]
    ]
  };
}

function aboutProcess({ trans }: IContext, { first }: IHolding): IQuestion {
  const { pid } = first;
  const started_at = first.started_at ?? 0;
  return {
    title: trans.__('End %1 (pid %2)?', ownerName(first, trans), pid),
    body: (
      <>
        <p>
          <code>{printable(first.command ?? '')}</code>
        </p>
        <p>
          {trans.__(
            'It started %1. Its workers end with it, and whatever it has not saved will be lost, such as a model in training.',
            age(started_at, trans)
          )}
        </p>
      </>
    ),
    choices: [[trans.__('End the process'), { action: 'end', pid, started_at }]]
  };
}
