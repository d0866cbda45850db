// The questions before anything but a safe cache is deleted. Each deletes just what it showed.

import { Dialog, showDialog } from '@jupyterlab/apputils';
import React, { ReactNode } from 'react';

import { ICacheItem, ITrash } from '../api/types';
import { count, day, printable, shorten, size } from '../format';
import { IContext } from './context';

export async function confirm(
  { trans }: IContext,
  title: string,
  body: ReactNode,
  label: string
): Promise<boolean> {
  const { button } = await showDialog({
    title,
    body: <div className="gpuws-dialog">{body}</div>,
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
  trash: ITrash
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
    </>
  );
  const label = deleteLabel(context, items);
  if (await confirm(context, trans.__('Empty the Trash?'), body, label)) {
    await workspace.cleanup.clean(trash.ids, true);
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
  if (await confirm(context, title, body, deleteLabel(context, items.length))) {
    const ids = items.map(item => item.id);
    await workspace.cleanup.clean(ids, true);
  }
}

function deleteLabel({ trans }: IContext, items: number): string {
  return trans._n('Delete %2 item', 'Delete %2 items', items, count(items));
}
