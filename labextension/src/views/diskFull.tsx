import React from 'react';

import { usePanel } from './context';
import { Notice } from './parts';

export function DiskFullNotice(): JSX.Element | null {
  const { trans, workspace } = usePanel();
  const full = workspace.info.value?.disk_full;
  if (!full) {
    return null;
  }
  const title = {
    bytes: trans.__('The disk is full'),
    inodes: trans.__('The disk has too many files'),
    quota: trans.__('Your storage quota is used up')
  }[full.reason];
  return (
    <div className="gpuws-body gpuws-disk-full">
      <Notice tone="error">
        <div className="gpuws-stack">
          <strong>{title}</strong>
          <span>
            {full.path === workspace.home
              ? trans.__('Nothing can be saved in your home folder.')
              : trans.__('Nothing can be saved in %1.', full.path)}{' '}
            {full.reason === 'inodes' &&
              trans.__('It is their number that counts, not their size.')}
          </span>
          <span>
            {workspace.info.value?.read_only
              ? trans.__(
                  'Keep your notebooks open, ask your administrator for room, then save again.'
                )
              : trans.__(
                  'Keep your notebooks open, free space below, then save again. No restart is needed.'
                )}
          </span>
        </div>
      </Notice>
    </div>
  );
}
