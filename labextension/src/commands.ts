import { JupyterFrontEnd } from '@jupyterlab/application';
import { ICommandPalette, Notification } from '@jupyterlab/apputils';

import { deleteItems, emptyTrash } from './views/confirm';
import { IContext } from './views/context';
import { showTrash } from './views/trash';

export function addCommands(
  app: JupyterFrontEnd,
  palette: ICommandPalette | null,
  context: IContext,
  openPanel: () => void
): void {
  const { trans, workspace } = context;
  const { cleanup } = workspace;

  /** The palette shows no figures, so these fetch fresh ones and ask first. */
  const withInventory = (action: () => Promise<void> | string) => async () => {
    await workspace.load();
    const outcome = workspace.canDelete
      ? action()
      : trans.__('Nothing can be deleted at the moment.');
    if (typeof outcome === 'string') {
      Notification.info(outcome, { autoClose: 4000 });
    }
    await outcome;
  };

  const commands: [string, string, () => unknown][] = [
    ['open', trans.__('Show GPU Workspace'), () => undefined],
    [
      'rescan',
      trans.__('Scan Storage Again'),
      () => workspace.noteFilesChanged()
    ],
    [
      'free-caches',
      trans.__('Free Caches…'),
      withInventory(() =>
        cleanup.oneClick.length
          ? deleteItems(context, cleanup.oneClick)
          : trans.__('No caches to free.')
      )
    ],
    [
      'show-trash',
      trans.__('Show the Trash'),
      async () => {
        await workspace.info.refresh();
        await showTrash(context);
      }
    ],
    [
      'empty-trash',
      trans.__('Empty the Trash…'),
      withInventory(() => {
        const trash = cleanup.trash.value;
        if (trash?.item_count) {
          return emptyTrash(context, trash);
        }
        return trash?.complete
          ? trans.__('The Trash is empty.')
          : trans.__('The Trash is still being counted.');
      })
    ]
  ];
  for (const [name, label, action] of commands) {
    const command = `gpuws:${name}`;
    app.commands.addCommand(command, {
      label,
      execute: () => {
        openPanel();
        return action();
      }
    });
    palette?.addItem({ command, category: trans.__('GPU Workspace') });
  }
}
