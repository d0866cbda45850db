// How much room there is. jupyter_gpuws/render/limit.py says the same.

import { TranslationBundle } from '@jupyterlab/translation';
import React, { ReactNode } from 'react';

import { IDiskLimit } from '../api/types';
import { count, duration, size, WARNING_PERCENT } from '../format';
import { usePanel } from './context';

export function limitTitle(
  limit: IDiskLimit,
  trans: TranslationBundle
): string {
  if (limit.source === 'volume') {
    return trans.__('Volume');
  }
  const quotas = {
    user: trans.__('Your quota'),
    group: trans.__('Group quota'),
    project: trans.__('Project quota'),
    folder: trans.__('Folder quota')
  };
  return limit.scope ? quotas[limit.scope] : trans.__('Your limit');
}

/** `children` is the bar, which stands between the room and the remarks. */
export function Limit(props: {
  limit: IDiskLimit;
  children: ReactNode;
}): JSX.Element {
  const { trans } = usePanel();
  const { limit } = props;
  const { bytes_percent: percent, files_percent: filesPercent } = limit;
  const whole = limit.soft_limit_bytes ?? limit.limit_bytes;
  const files = limit.soft_limit_files ?? limit.limit_files;
  const isShortOfFiles = (filesPercent ?? 0) >= WARNING_PERCENT;
  return (
    <>
      <div className="gpuws-line gpuws-small">
        <span>
          {limitTitle(limit, trans)}:{' '}
          {[whole !== null && size(whole), limit.reason]
            .filter(Boolean)
            .join(', ')}
        </span>
        {percent !== null && (
          <span
            className={`gpuws-figure ${percent >= WARNING_PERCENT ? 'gpuws-mod-alarm' : ''}`}
          >
            {trans.__('%1% full', percent)}
          </span>
        )}
      </div>
      {percent !== null && props.children}
      {files !== null && (isShortOfFiles || limit.source !== 'volume') && (
        <span
          className={`gpuws-small ${isShortOfFiles ? 'gpuws-mod-alarm' : 'gpuws-quiet'}`}
        >
          {trans.__(
            '%1 of the %2 files that it allows',
            count(limit.used_files ?? 0),
            count(files)
          )}
        </span>
      )}
      <Softness limit={limit} />
    </>
  );
}

function Softness({ limit }: { limit: IDiskLimit }): JSX.Element | null {
  const { trans } = usePanel();
  if (limit.grace_expired || limit.grace_ends_at) {
    const left = Math.max((limit.grace_ends_at ?? 0) - Date.now() / 1000, 0);
    return (
      <div className="gpuws-notice gpuws-mod-error gpuws-small">
        {limit.grace_expired
          ? trans.__(
              'The grace period is over: nothing can be written until you are under it.'
            )
          : trans.__(
              'You are over it, and writing stops in %1.',
              duration(left, trans)
            )}
      </div>
    );
  }
  return limit.soft_limit_bytes &&
    limit.soft_limit_bytes !== limit.limit_bytes ? (
    <span className="gpuws-small gpuws-quiet">
      {trans.__('For a while, you may go up to %1.', size(limit.limit_bytes))}
    </span>
  ) : null;
}
