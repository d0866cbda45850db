import React, { useEffect, useState } from 'react';

import { ITrash } from '../api/types';
import { count, day, items, shorten, size, UNKNOWN } from '../format';
import { messageOf } from '../models/reading';
import { deleteFromTrash, emptyTrash } from './confirm';
import { IContext, usePanel } from './context';
import { DaysFilter, Leave, showList, useSelection } from './lists';
import { Busy, Button, Notice } from './parts';

const PAGE = 100;

export function showTrash(context: IContext): Promise<void> {
  return showList(context, context.trans.__('Trash'), leave => (
    <TrashList leave={leave} />
  ));
}

/** Null while it loads, so that no button acts on the list of an earlier filter. */
function useTrash(
  olderThan: number | undefined,
  offset: number
): ITrash | string | null {
  const { cleanup } = usePanel().workspace;
  const [state, setState] = useState<ITrash | string | null>(null);
  useEffect(() => {
    let isWanted = true;
    setState(null);
    void cleanup
      .listTrash({ limit: PAGE, offset, older_than: olderThan }, () => isWanted)
      .catch(messageOf)
      .then(outcome => isWanted && setState(outcome));
    return () => {
      isWanted = false;
    };
  }, [cleanup, olderThan, offset]);
  return state;
}

function TrashList(props: { leave: Leave }): JSX.Element {
  const context = usePanel();
  const { trans, workspace } = context;
  const [olderThan, setOlderThan] = useState<number>();
  const [offset, setOffset] = useState(0);
  const state = useTrash(olderThan, offset);
  const trash = typeof state === 'string' ? null : state;
  const { chosen, box, boxForAll } = useSelection(trash?.items ?? []);
  const short = (text: string) => shorten(text, workspace.home);
  const doomed = chosen.length || (trash?.item_count ?? 0);
  const remove = () =>
    chosen.length || !trash
      ? deleteFromTrash(context, chosen)
      : emptyTrash(context, trash, trans.__('Delete for good?'));

  return (
    <>
      <div className="gpuws-toolbar">
        <DaysFilter
          label={trans.__('Older than')}
          unit={trans.__('days')}
          onChange={days => {
            setOlderThan(days);
            setOffset(0);
          }}
        />
        <Button
          disabled={!chosen.length || !workspace.canDelete}
          onClick={() =>
            props.leave(() =>
              workspace.cleanup.restore(chosen.map(({ id }) => id))
            )
          }
        >
          {trans.__('Restore')}
        </Button>
        <Button
          kind="danger"
          disabled={!doomed || !workspace.canDelete}
          onClick={() => props.leave(remove)}
        >
          {chosen.length
            ? trans.__('Delete %1…', items(doomed, trans))
            : trans.__('Delete all %1…', count(doomed))}
        </Button>
      </div>
      {state === null && <Busy>{trans.__('Counting…')}</Busy>}
      {typeof state === 'string' && <Notice tone="error">{state}</Notice>}
      {trash && trash.item_count > 0 && (
        <div className="gpuws-scroll">
          <table className="gpuws-table">
            <thead>
              <tr>
                <th>{boxForAll(trans.__('Choose all on this page'))}</th>
                <th>{trans.__('From')}</th>
                <th className="gpuws-figure">{trans.__('Trashed')}</th>
                <th className="gpuws-figure">{trans.__('Size')}</th>
              </tr>
            </thead>
            <tbody>
              {trash.items.map(item => (
                <tr key={item.id}>
                  <td>{box(item, short(item.name))}</td>
                  <td>
                    {short(item.original_path ?? item.name)}{' '}
                    <span className="gpuws-note">
                      {item.original_path === null &&
                        trans.__('origin unknown')}{' '}
                      {item.blocked && short(item.blocked)}
                    </span>
                  </td>
                  <td className="gpuws-figure gpuws-quiet">
                    {item.deleted_at === null ? UNKNOWN : day(item.deleted_at)}
                  </td>
                  <td className="gpuws-figure">{size(item.bytes)}</td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
      {trash && <Pager trash={trash} offset={offset} onChange={setOffset} />}
    </>
  );
}

function Pager(props: {
  trash: ITrash;
  offset: number;
  onChange: (offset: number) => void;
}): JSX.Element {
  const { trans } = usePanel();
  const { trash, offset } = props;
  return (
    <div className="gpuws-toolbar">
      <span className="gpuws-quiet">
        {items(trash.item_count, trans)} · {size(trash.bytes)}
      </span>
      {trash.item_count > PAGE && (
        <>
          <Button
            disabled={!offset}
            onClick={() => props.onChange(offset - PAGE)}
          >
            {trans.__('Larger')}
          </Button>
          <Button
            disabled={offset + PAGE >= trash.item_count}
            onClick={() => props.onChange(offset + PAGE)}
          >
            {trans.__('Smaller')}
          </Button>
        </>
      )}
    </div>
  );
}
