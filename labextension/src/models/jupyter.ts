import { ISignal } from '@lumino/signaling';

import { IGpuProcess } from '../api/types';

export interface IFrontKernel {
  id: string;
  /** Of its notebook or console. */
  name: string;
  /** When it last started, and last finished some work, as far as this page has seen. */
  startedAt: number;
  workedAt: number;
}

export interface IFailure {
  kernel: string;
  traceback: string;
}

/** What the models and views need of the application around them. */
export interface IJupyter {
  readonly cellFailed: ISignal<unknown, IFailure>;
  readonly idleActionChanged: ISignal<unknown, void>;
  /** The kernel of the notebook or console that was last in front. */
  frontKernel(): IFrontKernel | null;
  isAnyKernelBusy(): boolean;
  /** After a kernel was stopped or restarted behind Lab's back. */
  refreshKernels(): Promise<void>;
  /** The names of the notebooks and consoles that share a kernel. */
  usersOf(kernel: string): string[];
  /** Through its open notebook, whose cells would otherwise stay marked as running. */
  restartIfOpen(kernel: string): Promise<boolean>;
  /** Opens the process's notebook, console or terminal. */
  openOwner(process: IGpuProcess): Promise<void>;
  /** Shows a path, relative to the server's root folder, in the file browser. */
  reveal(path: string): void;
  run(command: string): void;
}
