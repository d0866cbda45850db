import {
  ILayoutRestorer,
  JupyterFrontEnd,
  JupyterFrontEndPlugin
} from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { PageConfig } from '@jupyterlab/coreutils';
import { ISettingRegistry } from '@jupyterlab/settingregistry';
import { IStatusBar } from '@jupyterlab/statusbar';
import { ITranslator, nullTranslator } from '@jupyterlab/translation';

import { Client } from './api/client';
import { Application } from './application';
import { addCommands, addFailureOffers } from './commands';
import { addMainView } from './mainArea';
import { Workspace } from './models/workspace';
import { LimitAlerts } from './views/alerts';
import { createCharts } from './views/charts';
import { createMap } from './views/map';
import { Panel } from './views/panel';
import { TrashReminder } from './views/reminder';
import { createStatus } from './views/status';
import { TimeWarnings } from './views/warnings';

// Nothing is required, and ILabShell least of all, so that Notebook 7 can load it too.
const plugin: JupyterFrontEndPlugin<void> = {
  id: 'jupyter-gpuws:plugin',
  description: 'Shows disk usage, GPUs and versions, and frees caches.',
  autoStart: true,
  optional: [
    ICommandPalette,
    ILayoutRestorer,
    ISettingRegistry,
    IStatusBar,
    ITranslator
  ],
  activate: (
    app: JupyterFrontEnd,
    palette: ICommandPalette | null,
    restorer: ILayoutRestorer | null,
    settings: ISettingRegistry | null,
    statusBar: IStatusBar | null,
    translator: ITranslator | null
  ) => {
    const trans = (translator ?? nullTranslator).load('jupyter_gpuws');
    const { contents, serverSettings } = app.serviceManager;
    const jupyter = new Application(app);
    const workspace = new Workspace(new Client(serverSettings, trans), jupyter);
    const context = { workspace, trans, jupyter };
    const panel = new Panel(context);

    app.shell.add(panel, 'left', { rank: 250 });
    restorer?.add(panel, panel.id);
    addCommands(app, palette, context, () => app.shell.activateById(panel.id));
    void addFailureOffers(app, palette, context, settings?.load(plugin.id));
    new LimitAlerts(context);
    new TimeWarnings(context);
    addMainView(app, palette, restorer, {
      command: 'gpuws:show-charts',
      label: trans.__('Show GPU Charts'),
      category: trans.__('GPU Workspace'),
      create: () => createCharts(context)
    });
    addMainView(app, palette, restorer, {
      command: 'gpuws:show-map',
      label: trans.__('Show the Storage Map'),
      category: trans.__('GPU Workspace'),
      create: () => createMap(context)
    });
    statusBar?.registerStatusItem(plugin.id, {
      item: createStatus(context),
      align: 'left',
      rank: 4
    });
    const reminder = new TrashReminder(context, () =>
      jupyter.run('gpuws:show-trash')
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
