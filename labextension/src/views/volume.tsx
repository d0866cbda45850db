import React from 'react';

import { ICacheItem, IDisk, IDiskLimit } from '../api/types';
import {
  count,
  isWithin,
  percentFull,
  shorten,
  size,
  WARNING_PERCENT
} from '../format';
import { usePanel } from './context';
import { Bar } from './parts';

const SMALLEST_SHARE = 0.001;

/** The headline: how much this root holds, and how full its volume is. */
export function Volume(props: { disk: IDisk }): JSX.Element {
  const { trans, workspace } = usePanel();
  const { disk } = props;
  const { used_bytes: used, free_bytes: free, limit_bytes: whole } = disk.limit;
  const files = disk.files ?? 0;
  const usable = (used ?? 0) + (free ?? 0);
  const percent = percentFull(disk.limit);
  const room =
    percent === null
      ? trans.__('Volume: %1', disk.limit.reason)
      : trans.__('%1 free of %2', size(free), size(whole));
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
      <div className="gpuws-line gpuws-small">
        <span>{room}</span>
        {percent !== null && (
          <span
            className={`gpuws-figure ${percent >= WARNING_PERCENT ? 'gpuws-mod-alarm' : ''}`}
          >
            {trans.__('%1% full', percent)}
          </span>
        )}
      </div>
      {percent !== null && <Shares disk={disk} usable={usable} label={room} />}
      <FileLimit limit={disk.limit} />
    </>
  );
}

/** A volume can be full with bytes to spare. */
function FileLimit(props: { limit: IDiskLimit }): JSX.Element | null {
  const { trans } = usePanel();
  const { used_files: used, limit_files: most } = props.limit;
  if (!used || !most || 100 * used < WARNING_PERCENT * most) {
    return null;
  }
  return (
    <span className="gpuws-small gpuws-mod-alarm">
      {trans.__(
        '%1 of the %2 files that the volume allows',
        count(used),
        count(most)
      )}
    </span>
  );
}

function Shares(props: {
  disk: IDisk;
  usable: number;
  label: string;
}): JSX.Element {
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
  const segments = [
    { kind: 'trash', amount: trash, name: trans.__('Trash') },
    { kind: 'caches', amount: caches, name: trans.__('Caches') },
    { kind: 'models', amount: models, name: trans.__('Models') },
    {
      kind: 'own',
      amount: own - trash - caches - models,
      name: trans.__('Your files')
    },
    {
      kind: 'others',
      amount: (disk.limit.used_bytes ?? 0) - own,
      name: trans.__('Rest of the volume')
    }
  ].filter(({ amount }) => amount > props.usable * SMALLEST_SHARE);
  return (
    <>
      <Bar label={props.label} total={props.usable} segments={segments} />
      <div className="gpuws-legend">
        {segments.map(({ kind, amount, name }) => (
          <span key={kind} title={size(amount)}>
            <span className={`gpuws-swatch gpuws-fill-${kind}`} />
            {name}
          </span>
        ))}
      </div>
    </>
  );
}
