import { JupyterFrontEnd } from '@jupyterlab/application';
import { ISessionContext } from '@jupyterlab/apputils';
import { PathExt, URLExt } from '@jupyterlab/coreutils';
import { KernelMessage, Session, SessionAPI } from '@jupyterlab/services';
import { Signal } from '@lumino/signaling';
import type { Widget } from '@lumino/widgets';

import { IGpuProcess } from './api/types';
import { IFailure, IFrontKernel, IJupyter } from './models/jupyter';

type KernelWidget = Widget & { sessionContext?: ISessionContext };

/** JupyterLab or Notebook 7, through what both have. */
export class Application implements IJupyter {
  readonly cellFailed = new Signal<this, IFailure>(this);
  readonly idleActionChanged = new Signal<this, void>(this);
  private front: ISessionContext | null = null;
  private readonly times = new WeakMap<
    ISessionContext,
    { startedAt: number; workedAt: number }
  >();

  constructor(private readonly app: JupyterFrontEnd) {
    // Both shells have this signal, though in JupyterLab 4.0 their common type lacks it.
    app.shell.currentChanged?.connect(() => this.noteFront());
    app.serviceManager.events.stream.connect((_, event) => {
      if (event.schema_id === 'urn:jupyter-gpuws:idle:v1') {
        this.idleActionChanged.emit();
      }
    });
    app.serviceManager.contents.fileChanged.connect((_, change) => {
      const [from, to] = [change.oldValue?.path, change.newValue?.path];
      if (change.type === 'rename' && from && to) {
        void this.followRename(from, to);
      }
    });
  }

  frontKernel(): IFrontKernel | null {
    this.noteFront();
    const session = this.front?.isDisposed ? null : this.front?.session;
    const times = this.front && this.times.get(this.front);
    return session?.kernel && times
      ? { id: session.kernel.id, name: session.name, ...times }
      : null;
  }

  isAnyKernelBusy(): boolean {
    const running = Array.from(this.app.serviceManager.kernels.running());
    return (
      this.front?.session?.kernel?.status === 'busy' ||
      running.some(kernel => kernel.execution_state === 'busy')
    );
  }

  async refreshKernels(): Promise<void> {
    const { kernels, sessions } = this.app.serviceManager;
    await Promise.all([kernels.refreshRunning(), sessions.refreshRunning()]);
  }

  usersOf(kernel: string): string[] {
    return this.sessionsOf(kernel).map(each => each.name || each.path);
  }

  async restartIfOpen(kernel: string): Promise<boolean> {
    const context = this.widgetOf(kernel)?.sessionContext;
    await context?.restartKernel();
    return !!context;
  }

  async openOwner(process: IGpuProcess): Promise<void> {
    const { commands, serviceManager, shell } = this.app;
    const kernel = process.kernel_id ?? '';
    // Notebook 7 would close the document, unsaved, to open it again.
    const open = this.widgetOf(kernel, process.owner);
    if (open) {
      shell.activateById(open.id);
    } else if (process.owner === 'terminal') {
      await commands.execute('terminal:open', { name: process.terminal });
    } else if (process.owner === 'notebook') {
      await commands.execute('docmanager:open', { path: process.notebook });
    } else {
      const path = this.sessionsOf(kernel)[0]?.path ?? '';
      if (this.app.name === 'Jupyter Notebook') {
        const { baseUrl } = serviceManager.serverSettings;
        window.open(URLExt.join(baseUrl, 'consoles', URLExt.encodeParts(path)));
      } else {
        await commands.execute('console:open', { path });
      }
    }
  }

  reveal(path: string): void {
    void this.app.commands.execute('filebrowser:go-to-path', { path });
  }

  run(command: string): void {
    void this.app.commands.execute(command);
  }

  private sessionsOf(kernel: string): Session.IModel[] {
    const running = Array.from(this.app.serviceManager.sessions.running());
    return running.filter(each => each.kernel?.id === kernel);
  }

  private widgetOf(kernel: string, type?: string): KernelWidget | undefined {
    const widgets: KernelWidget[] = Array.from(this.app.shell.widgets('main'));
    return widgets.find(widget => {
      const session = widget.sessionContext?.session;
      return session?.kernel?.id === kernel && (!type || session.type === type);
    });
  }

  /** Lab does this only for open notebooks, and a closed one may still hold a GPU. */
  private async followRename(from: string, to: string): Promise<void> {
    const { serverSettings, sessions } = this.app.serviceManager;
    for (const { id, kernel, path, type } of Array.from(sessions.running())) {
      const isMoved = path === from || path.startsWith(`${from}/`);
      if (
        isMoved &&
        type === 'notebook' &&
        !this.widgetOf(kernel?.id ?? '', type)
      ) {
        const moved = to + path.slice(from.length);
        const model = { id, path: moved, name: PathExt.basename(moved) };
        await SessionAPI.updateSession(model, serverSettings);
        await sessions.refreshRunning();
      }
    }
  }

  private noteFront(): void {
    const widget: KernelWidget | null = this.app.shell.currentWidget;
    const context = widget?.sessionContext;
    this.front = context ?? this.front;
    if (!context || this.times.has(context)) {
      return;
    }
    const times = { startedAt: 0, workedAt: 0 };
    this.times.set(context, times);
    let isStarting = false;
    context.statusChanged.connect((_, status) => {
      isStarting ||= status.includes('starting');
      if (status === 'idle') {
        times[isStarting ? 'startedAt' : 'workedAt'] = Date.now();
        isStarting = false;
      }
    });
    context.iopubMessage.connect((_, message) => {
      const kernel = context.session?.kernel;
      // Other tabs and consoles that share the kernel hear of the error too.
      const isOurs = message.parent_header.session === kernel?.clientId;
      if (kernel && isOurs && KernelMessage.isErrorMsg(message)) {
        const { ename, evalue, traceback } = message.content;
        this.cellFailed.emit({
          kernel: kernel.id,
          traceback: traceback.join('\n') || `${ename}: ${evalue}`
        });
      }
    });
  }
}
