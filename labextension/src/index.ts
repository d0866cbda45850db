import {
  ILayoutRestorer,
  JupyterFrontEnd,
  JupyterFrontEndPlugin
} from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { PageConfig } from '@jupyterlab/coreutils';
import { ITranslator, nullTranslator } from '@jupyterlab/translation';

import { Client } from './api/client';
import { addCommands } from './commands';
import { Workspace } from './models/workspace';
import { Panel } from './views/panel';
import { TrashReminder } from './views/reminder';

// Nothing is required, and ILabShell least of all, so that Notebook 7 can load it too.
const plugin: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-gpuws:plugin',
  description: 'Shows disk usage, GPUs and versions, and frees caches.',
  autoStart: true,
  optional: [ICommandPalette, ILayoutRestorer, ITranslator],
  activate: (
    app: JupyterFrontEnd,
    palette: ICommandPalette | null,
    restorer: ILayoutRestorer | null,
    translator: ITranslator | null
  ) => {
    const trans = (translator ?? nullTranslator).load('jupyter_gpuws');
    const { contents, serverSettings } = app.serviceManager;
    const workspace = new Workspace(new Client(serverSettings, trans));
    const reveal = (path: string) =>
      void app.commands.execute('filebrowser:go-to-path', { path });
    const context = { workspace, trans, reveal };
    const panel = new Panel(context);

    app.shell.add(panel, 'left', { rank: 250 });
    restorer?.add(panel, panel.id);
    addCommands(app, palette, context, () => app.shell.activateById(panel.id));
    const reminder = new TrashReminder(
      context,
      () => void app.commands.execute('gpuws:show-trash')
    );
    if (PageConfig.getOption('gpuwsDiskFull')) {
      // A moment later, because Notebook 7 hides its sidebars once it is restored.
      const open = () => app.shell.activateById(panel.id);
      void app.restored.then(() => requestAnimationFrame(open));
    }
    contents.fileChanged.connect((_, change) => {
      if (change.type === 'delete') {
        workspace.noteFilesChanged();
        reminder.noteDelete();
      }
    });
  }
};

export default plugin;
