import { JupyterFrontEnd } from '@jupyterlab/application';
import { ISessionContext } from '@jupyterlab/apputils';
import { KernelMessage } from '@jupyterlab/services';
import { Signal } from '@lumino/signaling';

import { IGpuProcess } from './api/types';
import { IFailure, IFrontKernel, IJupyter } from './models/jupyter';

/** JupyterLab or Notebook 7, through what both have. */
export class Application implements IJupyter {
  readonly cellFailed = new Signal<this, IFailure>(this);
  private front: ISessionContext | null = null;
  private readonly times = new WeakMap<
    ISessionContext,
    { startedAt: number; workedAt: number }
  >();

  constructor(private readonly app: JupyterFrontEnd) {
    // Both shells have this signal, though in JupyterLab 4.0 their common type lacks it.
    app.shell.currentChanged?.connect(() => this.noteFront());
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

  openOwner(process: IGpuProcess): void {
    const { commands, serviceManager } = this.app;
    if (process.owner === 'terminal') {
      void commands.execute('terminal:open', { name: process.terminal });
    } else if (process.owner === 'notebook') {
      void commands.execute('docmanager:open', { path: process.notebook });
    } else {
      const session = Array.from(serviceManager.sessions.running()).find(
        each => each.kernel?.id === process.kernel_id
      );
      void commands.execute('console:open', { path: session?.path });
    }
  }

  reveal(path: string): void {
    void this.app.commands.execute('filebrowser:go-to-path', { path });
  }

  run(command: string): void {
    void this.app.commands.execute(command);
  }

  private noteFront(): void {
    const widget = this.app.shell.currentWidget as {
      sessionContext?: ISessionContext;
    } | null;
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
