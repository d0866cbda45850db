import React from 'react';

import { ICacheItem, IDisk } from '../api/types';
import { count, isWithin, shorten, size } from '../format';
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
      <Limit limit={disk.limit}>
        <Shares disk={disk} />
      </Limit>
    </>
  );
}

function Shares(props: { disk: IDisk }): JSX.Element {
  const { trans, workspace } = usePanel();
  const { disk } = props;
  const here = workspace.cleanup.items.filter(
    ({ path }) =>
      isWithin(path, disk.path) &&
      !disk.mounts.some(mount => isWithin(path, mount))
  );
  const sum = (wanted: (item: ICacheItem) => boolean) =>
    here.filter(wanted).reduce((total, item) => total + (item.bytes ?? 0), 0);
  const trash = sum(item => item.group === 'trash');
  const caches = sum(item => item.risk === 'safe');
  const models = sum(item => item.group === 'model');
  const own = disk.bytes ?? 0;
  const { used_bytes: used, free_bytes: free, source } = disk.limit;
  const usable = (used ?? 0) + (free ?? 0);
  const room = trans.__('%1 free', size(free));
  const names = kindNames(trans);
  const segments = [
    { kind: 'trash', amount: trash, name: names.trash },
    { kind: 'caches', amount: caches, name: names.caches },
    { kind: 'models', amount: models, name: names.models },
    {
      kind: 'own',
      amount: own - trash - caches - models,
      name: names.own
    },
    {
      kind: 'others',
      amount: (used ?? 0) - own,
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
