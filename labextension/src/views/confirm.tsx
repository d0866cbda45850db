// The questions before anything but a safe cache is deleted. Each deletes just what it showed.

import { Dialog, showDialog, showErrorMessage } from '@jupyterlab/apputils';
import React, { ReactNode } from 'react';

import { ICacheItem, ITrash, ITrashItem } from '../api/types';
import { count, day, printable, shorten, size } from '../format';
import { messageOf } from '../models/reading';
import { Context, IContext } from './context';
import { Saving } from './server';

/** Some items of the Trash, or all of them. */
type Pile = Omit<ITrash, 'items' | 'freeable_bytes' | 'complete'>;

async function confirm(
  context: IContext,
  title: string,
  body: ReactNode,
  label: string,
  bytes: number | null
): Promise<boolean> {
  const { trans } = context;
  const { button } = await showDialog({
    title,
    body: (
      <Context.Provider value={context}>
        <div className="gpuws-dialog">
          {body}
          <Saving bytes={bytes} />
        </div>
      </Context.Provider>
    ),
    buttons: [
      Dialog.cancelButton({ label: trans.__('Cancel') }),
      Dialog.warnButton({ label })
    ],
    defaultButton: 0 // so that a stray Enter deletes nothing
  });
  return button.accept;
}

export async function emptyTrash(
  context: IContext,
  trash: Pile,
  title = context.trans.__('Empty the Trash?')
): Promise<void> {
  const { trans, workspace } = context;
  const { item_count: items, largest, oldest_at, newest_at } = trash;
  const days = [oldest_at, newest_at].map(at => (at === null ? '' : day(at)));
  const body = (
    <>
      <p>
        {trans._n(
          '%2 item (%3) will be gone for good.',
          '%2 items (%3) will be gone for good.',
          items,
          count(items),
          size(trash.bytes)
        )}{' '}
        {days[0] &&
          (days[0] === days[1]
            ? trans.__('Trashed on %1.', days[0])
            : trans.__('Trashed between %1 and %2.', days[0], days[1]))}
      </p>
      {largest && (
        <p>
          {items > 1 && `${trans.__('Largest:')} `}
          <strong>
            {shorten(largest.original_path ?? largest.name, workspace.home)}
          </strong>
          , {size(largest.bytes)}
        </p>
      )}
      {trash.problems.map(({ path, reason }, index) => (
        <p key={index} className="gpuws-notice">
          {shorten(path, workspace.home)}: {shorten(reason, workspace.home)}.
        </p>
      ))}
    </>
  );
  const label = deleteLabel(context, items);
  if (await confirm(context, title, body, label, trash.bytes)) {
    await workspace.cleanup.clean(trash.ids, true);
  }
}

export function deleteFromTrash(
  context: IContext,
  items: ITrashItem[]
): Promise<void> {
  const dates = items.flatMap(item => item.deleted_at ?? []);
  const chosen: Pile = {
    bytes: items.reduce((sum, item) => sum + (item.bytes ?? 0), 0),
    item_count: items.length,
    ids: items.map(item => item.id),
    oldest_at: dates.length ? Math.min(...dates) : null,
    newest_at: dates.length ? Math.max(...dates) : null,
    largest: items[0] ?? null,
    problems: items.flatMap(({ name, blocked }) =>
      blocked
        ? { path: name, reason: context.trans.__('kept: %1', blocked) }
        : []
    )
  };
  return emptyTrash(context, chosen, context.trans.__('Delete for good?'));
}

export async function deleteOwn(
  context: IContext,
  path: string
): Promise<void> {
  const { trans, workspace } = context;
  let shown;
  try {
    shown = await workspace.cleanup.previewDeletion(path);
  } catch (failure) {
    const reason = shorten(messageOf(failure), workspace.home);
    return showErrorMessage(trans.__('It cannot be deleted'), reason);
  }
  if (!shown) {
    return;
  }
  const files = shown.files ?? 0;
  const body = (
    <>
      <p>
        <strong>{shorten(path, workspace.home)}</strong>
      </p>
      <p>
        {trans._n(
          '%2 file (%3) will be gone for good. It does not go to the Trash.',
          '%2 files (%3) will be gone for good. They do not go to the Trash.',
          files,
          count(files),
          size(shown.freed_bytes)
        )}
      </p>
    </>
  );
  const label = trans._n(
    'Delete %2 file',
    'Delete %2 files',
    files,
    count(files)
  );
  const title = trans.__('Delete permanently?');
  if (await confirm(context, title, body, label, shown.freed_bytes)) {
    await workspace.cleanup.deleteOwn(path, shown.id);
  }
}

export async function deleteItems(
  context: IContext,
  items: ICacheItem[]
): Promise<void> {
  const { trans, workspace } = context;
  const bytes = items.reduce((sum, item) => sum + item.freeable_bytes, 0);
  const files = items.reduce((sum, item) => sum + (item.files ?? 0), 0);
  const body = (
    <>
      <ul>
        {items.map(item => (
          <li key={item.id}>
            <strong>{printable(item.title)}</strong>,{' '}
            {size(item.freeable_bytes)}
          </li>
        ))}
      </ul>
      {[...new Set(items.map(item => item.note))].map(note => (
        <p key={note}>{note}</p>
      ))}
    </>
  );
  const title = trans._n(
    'Delete %2 file (%3)?',
    'Delete %2 files (%3)?',
    files,
    count(files),
    size(bytes)
  );
  const label = deleteLabel(context, items.length);
  if (await confirm(context, title, body, label, bytes)) {
    const ids = items.map(item => item.id);
    await workspace.cleanup.clean(ids, true);
  }
}

function deleteLabel({ trans }: IContext, items: number): string {
  return trans._n('Delete %2 item', 'Delete %2 items', items, count(items));
}
