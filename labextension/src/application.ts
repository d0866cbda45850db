import { JupyterFrontEnd } from '@jupyterlab/application';
import { ISessionContext } from '@jupyterlab/apputils';

import { IGpuProcess } from './api/types';
import { IFrontKernel, IJupyter } from './models/jupyter';

/** JupyterLab or Notebook 7, through what both have. */
export class Application implements IJupyter {
  private front: ISessionContext | null = null;

  constructor(private readonly app: JupyterFrontEnd) {}

  frontKernel(): IFrontKernel | null {
    const widget = this.app.shell.currentWidget as {
      sessionContext?: ISessionContext;
    } | null;
    this.front = widget?.sessionContext ?? this.front;
    const session = this.front?.isDisposed ? null : this.front?.session;
    return session?.kernel
      ? { id: session.kernel.id, name: session.name }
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
}
