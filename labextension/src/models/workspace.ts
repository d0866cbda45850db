import { Poll } from '@lumino/polling';
import { Signal } from '@lumino/signaling';

import { Client } from '../api/client';
import { IGpuStatus, IVersions, IWorkspace } from '../api/types';
import { Cleanup } from './cleanup';
import { Reading } from './reading';
import { Storage } from './storage';

const PROGRESS_MS = 400;
const HISTORY_MS = 5000;
const GPU_MS = 3000;
const NO_GPU_MS = 30_000;
const DISK_FULL_MS = 1500;
const DISK_FINE_MS = 15_000;
const LONGEST_BACKOFF_MS = 30_000;
const OLD_SCAN_SECONDS = 600;

/** All that the panel shows, and when it is fetched: nothing is, until somebody looks. */
export class Workspace {
  readonly changed = new Signal<this, void>(this);
  readonly info: Reading<IWorkspace>;
  readonly gpus: Reading<IGpuStatus>;
  readonly versions: Reading<IVersions>;
  readonly cleanup: Cleanup;
  storage: Storage | null = null;

  private readonly emit = () => this.changed.emit();
  private readonly polls: Poll[];
  private isVisible = false;
  private filesChanged = false;

  constructor(private readonly client: Client) {
    this.info = new Reading(() => client.workspace(), this.emit);
    this.gpus = new Reading(() => client.gpus(), this.emit);
    this.versions = new Reading(() => client.versions(), this.emit);
    this.cleanup = new Cleanup(client, this.emit, async () => {
      await this.storage?.refresh();
    });
    this.polls = [
      this.poll(PROGRESS_MS, () => this.catchUp()),
      this.poll(HISTORY_MS, () => this.noticeOtherCleanups()),
      this.poll(DISK_FINE_MS, poll => this.watchDisk(poll)),
      this.poll(GPU_MS, poll => this.sampleGpus(poll))
    ];
  }

  get home(): string {
    return this.info.value?.home ?? '/';
  }

  get canDelete(): boolean {
    return this.info.value?.read_only === false && !this.cleanup.isWorking;
  }

  setVisible(isVisible: boolean): void {
    if (isVisible === this.isVisible) {
      return;
    }
    this.isVisible = isVisible;
    if (isVisible) {
      void this.load();
    } else {
      this.polls.forEach(poll => void poll.stop());
    }
  }

  /** The figures are out of date, and are counted again as soon as they can be seen. */
  noteFilesChanged(): void {
    this.filesChanged = true;
  }

  selectRoot(root: string): void {
    this.storage = new Storage(this.client, root, this.emit);
    void this.storage.refresh();
    this.emit();
  }

  async rescan(): Promise<void> {
    this.filesChanged = false;
    await this.storage?.rescan();
    await this.cleanup.refresh();
  }

  async load(): Promise<void> {
    await this.info.refresh();
    if (this.isVisible) {
      this.polls.forEach(poll => void poll.start());
    }
    if (this.info.error) {
      return;
    }
    const root = this.info.value?.roots[0];
    if (!this.storage && root) {
      this.storage = new Storage(this.client, root, this.emit);
    }
    await Promise.all([
      this.storage?.refresh(),
      this.cleanup.refresh(),
      this.versions.refresh()
    ]);
    const scannedAt = this.storage?.top.value?.scanned_at ?? Infinity;
    if (Date.now() / 1000 - scannedAt > OLD_SCAN_SECONDS) {
      this.noteFilesChanged();
    }
  }

  dispose(): void {
    this.polls.forEach(poll => poll.dispose());
  }

  /** Asks only for what is unfinished, out of date or failed; usually that is nothing. */
  private async catchUp(): Promise<boolean> {
    const { info, storage, cleanup, versions } = this;
    if (info.error) {
      await this.load();
      return !info.error;
    }
    if (this.filesChanged && storage?.top.value && !storage.isScanning) {
      await this.rescan();
    }
    await Promise.all([
      (storage?.isCounting || storage?.top.error) && storage.refresh(),
      cleanup.catchUp(),
      versions.error && versions.refresh()
    ]);
    return !(storage?.top.error || cleanup.hasFailed || versions.error);
  }

  /** One that a cell, a terminal or another tab made shows in the journal. */
  private async noticeOtherCleanups(): Promise<boolean> {
    const { history, isWorking } = this.cleanup;
    const before = history.value;
    if (!before || isWorking) {
      return true;
    }
    await history.refresh();
    if (history.value?.items[0]?.at !== before.items[0]?.at) {
      this.noteFilesChanged();
    }
    return !history.error;
  }

  private async sampleGpus(poll: Poll): Promise<boolean> {
    await this.gpus.refresh();
    const state = this.gpus.value?.state;
    const hasNone = state === 'no-driver' || state === 'no-device';
    const interval = hasNone ? NO_GPU_MS : GPU_MS;
    poll.frequency = { ...poll.frequency, interval };
    return !this.gpus.error;
  }

  private async watchDisk(poll: Poll): Promise<boolean> {
    // After a failure `catchUp` asks, because it must then load the rest too.
    if (!this.info.error) {
      await this.info.refresh();
    }
    const interval = this.info.value?.disk_full ? DISK_FULL_MS : DISK_FINE_MS;
    poll.frequency = { ...poll.frequency, interval };
    return true;
  }

  private poll(interval: number, step: (poll: Poll) => Promise<boolean>): Poll {
    const poll: Poll = new Poll({
      auto: false,
      factory: async () => {
        if (!(await step(poll))) {
          throw new Error('Backing off');
        }
      },
      frequency: { interval, backoff: true, max: LONGEST_BACKOFF_MS },
      standby: 'when-hidden'
    });
    return poll;
  }
}
