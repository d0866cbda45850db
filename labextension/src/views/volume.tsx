import React, { useMemo } from 'react';

import { IDisk, IDiskLimit } from '../api/types';
import { count, shorten, size } from '../format';
import { bytesByKind, Kind, Kinds } from '../models/kinds';
import { usePanel } from './context';
import { kindNames, Swatch } from './legend';
import { Limit } from './limit';
import { Bar } from './parts';

const SMALLEST_SHARE = 0.001;

/** The headline: how much this root holds, and how much room is left. */
export function Volume(props: { disk: IDisk }): JSX.Element {
  const { trans, workspace } = usePanel();
  const { disk } = props;
  const files = disk.files ?? 0;
  // The first root's is polled for the status bar, and so is newer than the scan's.
  const isPolled =
    disk.path === workspace.info.value?.roots[0] && !workspace.limit.error;
  const limit = (isPolled && workspace.limit.value) || disk.limit;
  return (
    <>
      <div className="gpuws-headline">
        <strong className="gpuws-total">{size(disk.bytes)}</strong>{' '}
        {disk.path === workspace.home
          ? trans.__('in your home')
          : trans.__('in %1', shorten(disk.path, workspace.home))}
        <div className="gpuws-quiet">
          {trans.__('%1 is hidden', size(disk.hidden_bytes))} ·{' '}
          {trans._n('%2 file', '%2 files', files, count(files))}
        </div>
      </div>
      <Limit limit={limit}>
        <Shares disk={disk} limit={limit} />
      </Limit>
    </>
  );
}

function Shares(props: { disk: IDisk; limit: IDiskLimit }): JSX.Element {
  const { trans, workspace } = usePanel();
  const { disk } = props;
  const { storage, cleanup } = workspace;
  const map = storage?.map.value;
  const caches = cleanup.caches.value;
  const totals = useMemo(() => {
    const kinds = new Kinds(caches?.items ?? [], disk.path);
    return map && bytesByKind(kinds.sort(map, disk.path));
  }, [map, caches, disk.path]);
  const here = disk.bytes ?? 0;
  const { used_bytes: used, free_bytes: free, source } = props.limit;
  const usable = (used ?? 0) + (free ?? 0);
  const room = trans.__('%1 free', size(free));
  const { own, ...names } = kindNames(trans);
  const known = Object.entries(names).map(([kind, name]) => ({
    kind,
    name,
    amount: totals?.get(kind as Kind) ?? 0
  }));
  const segments = [
    ...known,
    {
      kind: 'own',
      amount: known.reduce((left, { amount }) => left - amount, here),
      name: own
    },
    {
      kind: 'others',
      amount: (used ?? 0) - here,
      name:
        source === 'volume'
          ? trans.__('Rest of the volume')
          : trans.__('Elsewhere')
    }
  ].filter(({ amount }) => amount > usable * SMALLEST_SHARE);
  return (
    <>
      <Bar label={room} total={usable} segments={segments} />
      <div className="gpuws-legend">
        {segments.map(({ kind, amount, name }) => (
          <Swatch key={kind} kind={kind} name={name} title={size(amount)} />
        ))}
        <Swatch kind="free" name={room} />
      </div>
    </>
  );
}
