// What the dialogs with a list to choose from have in common.

import { Dialog } from '@jupyterlab/apputils';
import { ReactWidget } from '@jupyterlab/ui-components';
import React, { ReactNode, useState } from 'react';

import { Context, IContext } from './context';
import { FormDialog } from './dialog';

/** Closes the dialog, and then does `next`. Lab shows only one dialog at a time. */
export type Leave = (next: () => Promise<void>) => void;

export async function showList(
  context: IContext,
  title: string,
  draw: (leave: Leave) => ReactNode
): Promise<void> {
  let afterwards = () => Promise.resolve();
  const leave: Leave = next => {
    afterwards = next;
    dialog.reject();
  };
  const dialog = new FormDialog({
    title,
    body: ReactWidget.create(
      <Context.Provider value={context}>
        <div className="gpuws-dialog gpuws-mod-wide">{draw(leave)}</div>
      </Context.Provider>
    ),
    buttons: [Dialog.cancelButton({ label: context.trans.__('Close') })]
  });
  await dialog.launch();
  await afterwards();
}

export interface ISelection<Item> {
  chosen: Item[];
  box: (item: Item, label: string) => JSX.Element;
  boxForAll: (label: string) => JSX.Element;
}

/** Only what is `offered` now counts as chosen, so a filter cannot hide something that will go. */
export function useSelection<Item extends { id: string }>(
  offered: Item[]
): ISelection<Item> {
  const [ids, setIds] = useState<ReadonlySet<string>>(new Set());
  const chosen = offered.filter(item => ids.has(item.id));
  const checkbox = (items: Item[], label: string) => (
    <input
      type="checkbox"
      aria-label={label}
      disabled={!items.length}
      checked={items.length > 0 && items.every(item => ids.has(item.id))}
      onChange={event => {
        const next = new Set(ids);
        items.forEach(({ id }) =>
          event.target.checked ? next.add(id) : next.delete(id)
        );
        setIds(next);
      }}
    />
  );
  return {
    chosen,
    box: (item, label) => checkbox(offered.includes(item) ? [item] : [], label),
    boxForAll: label => checkbox(offered, label)
  };
}

export function DaysFilter(props: {
  label: string;
  unit: string;
  onChange: (days: number | undefined) => void;
}): JSX.Element {
  return (
    <label>
      {props.label}{' '}
      <input
        className="gpuws-days"
        type="number"
        min={0}
        max={99999}
        onChange={({ target }) =>
          props.onChange(
            target.value && target.validity.valid ? +target.value : undefined
          )
        }
      />{' '}
      {props.unit}
    </label>
  );
}
