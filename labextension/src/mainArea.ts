import { ILayoutRestorer, JupyterFrontEnd } from '@jupyterlab/application';
import {
  ICommandPalette,
  ReactWidget,
  WidgetTracker
} from '@jupyterlab/apputils';

interface IMainView {
  command: string;
  label: string;
  category: string;
  create: () => ReactWidget;
}

/** A command that opens the one tab of a view, which comes back after a reload. */
export function addMainView(
  app: JupyterFrontEnd,
  palette: ICommandPalette | null,
  restorer: ILayoutRestorer | null,
  { command, label, category, create }: IMainView
): void {
  const tracker = new WidgetTracker({ namespace: command.replace(':', '-') });
  let widget: ReactWidget | null = null;
  app.commands.addCommand(command, {
    label,
    execute: () => {
      if (!widget?.parent) {
        widget?.dispose();
        widget = create();
        widget.node.tabIndex = -1;
        void tracker.add(widget);
        app.shell.add(widget, 'main');
        if (!widget.parent) {
          app.shell.add(widget, 'right'); // Notebook 7 has room for one document only
        }
      }
      app.shell.activateById(widget.id);
    }
  });
  palette?.addItem({ command, category });
  void restorer?.restore(tracker, { command, name: () => command });
}
