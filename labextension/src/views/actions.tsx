import { deleteIcon, folderIcon } from '@jupyterlab/ui-components';
import React from 'react';

import { IWorkspace } from '../api/types';
import { below, isWithin } from '../format';
import { deleteOwn } from './confirm';
import { usePanel } from './context';
import { IconButton } from './parts';

/** What can be done with one of the user's own files or folders. */
export function Actions(props: { path: string }): JSX.Element {
  const context = usePanel();
  const { trans, workspace, jupyter } = context;
  const info = workspace.info.value;
  const inBrowser = info && fileBrowserPath(props.path, info);
  return (
    <span className="gpuws-actions">
      {inBrowser && (
        <IconButton
          icon={folderIcon}
          label={trans.__('Show in the file browser')}
          onClick={() => jupyter.reveal(inBrowser)}
        />
      )}
      {!info?.read_only && (
        <IconButton
          icon={deleteIcon}
          label={trans.__('Delete permanently…')}
          disabled={!workspace.canDelete}
          onClick={() => deleteOwn(context, props.path)}
        />
      )}
    </span>
  );
}

/** Null where the file browser cannot go. */
function fileBrowserPath(path: string, info: IWorkspace): string | null {
  if (!isWithin(path, info.server_root) || /\p{Cs}/u.test(path)) {
    return null;
  }
  const relative = below(path, info.server_root);
  return !info.shows_hidden && /(^|\/)\./.test(relative)
    ? null
    : relative || '/';
}
