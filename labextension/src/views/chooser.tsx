import React, { useState } from 'react';

import { ICacheItem } from '../api/types';
import {
  daysSince,
  items as itemCount,
  lastUse,
  printable,
  size
} from '../format';
import { isCleanable } from '../models/cleanup';
import { deleteItems } from './confirm';
import { IContext, usePanel } from './context';
import { Remarks } from './items';
import { DaysFilter, Leave, showList, useSelection } from './lists';
import { Button } from './parts';

const ORDERS = {
  name: (a: ICacheItem, b: ICacheItem) => a.title.localeCompare(b.title),
  use: (a: ICacheItem, b: ICacheItem) =>
    (a.last_used_at ?? Number.MAX_VALUE) - (b.last_used_at ?? Number.MAX_VALUE),
  size: (a: ICacheItem, b: ICacheItem) => (b.bytes ?? 0) - (a.bytes ?? 0)
};
type Order = keyof typeof ORDERS;

/** Items that do not come back by themselves, to be picked one by one. */
export function choose(
  context: IContext,
  title: string,
  items: ICacheItem[]
): Promise<void> {
  return showList(context, title, leave => (
    <Chooser items={items} leave={leave} />
  ));
}

function Chooser(props: { items: ICacheItem[]; leave: Leave }): JSX.Element {
  const context = usePanel();
  const { trans, workspace } = context;
  const [order, setOrder] = useState<Order>('size');
  const [isReversed, setReversed] = useState(false);
  const [unused, setUnused] = useState<number>();
  const shown = props.items
    .filter(
      ({ last_used_at: at }) =>
        !unused || (at !== null && daysSince(at) >= unused)
    )
    .sort((a, b) => ORDERS[order](a, b) * (isReversed ? -1 : 1));
  const { chosen, box, boxForAll } = useSelection(shown.filter(isCleanable));
  const bytes = chosen.reduce((sum, item) => sum + item.freeable_bytes, 0);

  const heading = (by: Order, label: string) => {
    const isRising = (by === 'name') !== isReversed;
    const direction = isRising ? 'ascending' : 'descending';
    return (
      <th
        className={by === 'name' ? '' : 'gpuws-figure'}
        aria-sort={order === by ? direction : undefined}
      >
        <button
          onClick={() => {
            setReversed(order === by && !isReversed);
            setOrder(by);
          }}
        >
          {label}
          <span aria-hidden>{order === by && (isRising ? ' ▴' : ' ▾')}</span>
        </button>
      </th>
    );
  };

  return (
    <>
      <div className="gpuws-toolbar">
        <DaysFilter
          label={trans.__('Not used for')}
          unit={trans.__('days')}
          onChange={setUnused}
        />
        <Button
          kind="danger"
          disabled={!chosen.length || !workspace.canDelete}
          onClick={() => props.leave(() => deleteItems(context, chosen))}
        >
          {chosen.length
            ? trans.__(
                'Delete %1 (%2)…',
                itemCount(chosen.length, trans),
                size(bytes)
              )
            : trans.__('Delete…')}
        </Button>
      </div>
      <div className="gpuws-scroll">
        <table className="gpuws-table">
          <thead>
            <tr>
              <th>{boxForAll(trans.__('Choose all'))}</th>
              {heading('name', trans.__('Name'))}
              {heading('use', trans.__('Unused'))}
              {heading('size', trans.__('Size'))}
            </tr>
          </thead>
          <tbody>
            {shown.map(item => (
              <tr key={item.id}>
                <td>{box(item, printable(item.title))}</td>
                <td title={item.note}>
                  {printable(item.title)}{' '}
                  <span className="gpuws-note">{item.tool}</span>
                  <Remarks item={item} withPath={item.group !== 'model'} />
                </td>
                <td className="gpuws-figure gpuws-quiet">
                  {lastUse(item.last_used_at, trans)}
                </td>
                <td className="gpuws-figure">{size(item.bytes)}</td>
              </tr>
            ))}
          </tbody>
        </table>
        {!shown.length && (
          <p className="gpuws-quiet">
            {trans.__('All were used more recently.')}
          </p>
        )}
      </div>
    </>
  );
}
