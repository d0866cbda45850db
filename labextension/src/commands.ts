import { JupyterFrontEnd } from '@jupyterlab/application';
import { ICommandPalette, Notification } from '@jupyterlab/apputils';
import { ISettingRegistry } from '@jupyterlab/settingregistry';

import { deleteItems, emptyTrash } from './views/confirm';
import { IContext } from './views/context';
import { askForError, copyReport, FailureOffers } from './views/explain';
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
      () => workspace.noteFilesChanged('whole')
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
  const withoutPanel: typeof commands = [
    ['explain', trans.__('Explain an Error…'), () => askForError(context)],
    [
      'copy-report',
      trans.__('Copy a Report for a Forum Post'),
      () => copyReport(context)
    ]
  ];
  for (const each of [...commands, ...withoutPanel]) {
    const [name, label, action] = each;
    const command = `gpuws:${name}`;
    app.commands.addCommand(command, {
      label,
      execute: () => {
        if (commands.includes(each)) {
          openPanel();
        }
        return action();
      }
    });
    palette?.addItem({ command, category: trans.__('GPU Workspace') });
  }
}

/** The offers, with the command and the setting that turn them off and on. */
export async function addFailureOffers(
  app: JupyterFrontEnd,
  palette: ICommandPalette | null,
  context: IContext,
  loading: Promise<ISettingRegistry.ISettings> | undefined
): Promise<void> {
  const { trans } = context;
  const command = 'gpuws:explain-failures';
  const settings = await loading?.catch(() => undefined);
  const turn = (isOn: boolean) => {
    offers.isOn = isOn; // at once, because a full disk cannot save it
    settings?.set('explainFailures', isOn).catch(() => undefined);
  };
  const offers = new FailureOffers(context, () => turn(false));
  const read = () =>
    (offers.isOn = settings?.composite.explainFailures !== false);
  settings?.changed.connect(read);
  read();
  app.commands.addCommand(command, {
    label: trans.__('Offer to Explain Failed Cells'),
    isToggled: () => offers.isOn,
    execute: () => turn(!offers.isOn)
  });
  palette?.addItem({ command, category: trans.__('GPU Workspace') });
}
