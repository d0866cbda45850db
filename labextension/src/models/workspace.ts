import { Poll } from '@lumino/polling';
import { Signal } from '@lumino/signaling';

import { Client } from '../api/client';
import { IDiskLimit, IWorkspace } from '../api/types';
import { Allowance } from './allowance';
import { Attention, setPace } from './attention';
import { Cleanup } from './cleanup';
import { Environment } from './environment';
import { Gpus } from './gpus';
import { IJupyter } from './jupyter';
import { Reading } from './reading';
import { Storage } from './storage';

const PROGRESS_MS = 400;
const HISTORY_MS = 5000;
const LIMIT_MS = 30_000;
const DISK_FULL_MS = 1500;
const DISK_FINE_MS = 15_000;
const OLD_SCAN_SECONDS = 600;

/** All that the panel shows, and when it is fetched: nothing is, until somebody looks. */
export class Workspace {
  readonly changed = new Signal<this, void>(this);
  readonly info: Reading<IWorkspace>;
  readonly limit: Reading<IDiskLimit>;
  readonly gpus: Gpus;
  readonly allowance: Allowance;
  readonly cleanup: Cleanup;
  storage: Storage | null = null;
  private current: Environment;

  private readonly emit = () => this.changed.emit();
  private readonly attention: Attention;
  private readonly polls: Poll[];
  private readonly viewers = new Set<'panel' | 'map'>();
  private limitIsOfScan = 0;
  private wasFull = false;
  private scanDue: 'quick' | 'whole' | null = null;

  constructor(
    private readonly client: Client,
    private readonly jupyter: IJupyter
  ) {
    const attention = new Attention(() => jupyter.isAnyKernelBusy());
    this.attention = attention;
    this.info = new Reading(() => client.workspace(), this.emit);
    this.limit = new Reading(() => client.limit(), this.emit);
    this.gpus = new Gpus(client, jupyter, attention, this.emit);
    this.allowance = new Allowance(client, jupyter, attention, this.emit);
    this.current = new Environment(client, null, this.emit);
    this.cleanup = new Cleanup(client, this.emit, async () => {
      if (this.cleanup.deletedPath) {
        this.storage?.forget(this.cleanup.deletedPath);
      }
      await Promise.all([
        this.storage?.refresh(),
        this.limit.refresh(),
        this.allowance.refresh()
      ]);
    });
    this.polls = [
      attention.poll(PROGRESS_MS, () => this.catchUp()),
      attention.poll(PROGRESS_MS, async () => {
        if (!this.viewers.has('panel')) {
          return true;
        }
        const { environment } = this;
        await environment.catchUp(jupyter.frontKernel());
        return !environment.examination.error;
      }),
      attention.poll(HISTORY_MS, () => this.noticeOtherCleanups()),
      attention.poll(DISK_FINE_MS, poll => this.watchDisk(poll))
    ];
    // Also with the panel closed, for the status bar and the alerts. It needs no scan.
    const limitPoll = attention.poll(LIMIT_MS, async () => {
      await this.limit.refresh();
      return !this.limit.error;
    });
    void limitPoll.start();
  }

  /** Of the notebook in front. */
  get environment(): Environment {
    const kernel = this.jupyter.frontKernel();
    if (!this.current.isOf(kernel)) {
      this.current = new Environment(this.client, kernel, this.emit);
      this.emit();
    }
    return this.current;
  }

  get home(): string {
    return this.info.value?.home ?? '/';
  }

  get canDelete(): boolean {
    return this.info.value?.read_only === false && !this.cleanup.isWorking;
  }

  setVisible(viewer: 'panel' | 'map', isVisible: boolean): void {
    if (isVisible === this.viewers.has(viewer)) {
      return;
    }
    this.viewers[isVisible ? 'add' : 'delete'](viewer);
    this.gpus.setViewing('panel', this.viewers.has('panel'));
    if (isVisible) {
      void this.load();
    } else if (!this.viewers.size) {
      this.polls.forEach(poll => void poll.stop());
    }
  }

  /** The figures are out of date, and are counted again as soon as they can be seen. */
  noteFilesChanged(scan: 'quick' | 'whole' = 'quick'): void {
    this.scanDue = this.scanDue === 'whole' ? 'whole' : scan;
  }

  selectRoot(root: string): void {
    this.storage = new Storage(this.client, root, this.emit);
    void this.storage.refresh();
    this.emit();
  }

  async rescan(scan: 'quick' | 'whole'): Promise<void> {
    this.scanDue = null;
    await this.storage?.rescan(scan === 'quick');
    await this.cleanup.refresh();
  }

  async load(): Promise<void> {
    await this.info.refresh();
    if (this.viewers.size) {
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
      this.allowance.refresh(),
      this.gpus.status.error && this.gpus.status.refresh()
    ]);
    const scannedAt = this.storage?.top.value?.scanned_at ?? Infinity;
    if (Date.now() / 1000 - scannedAt > OLD_SCAN_SECONDS) {
      this.noteFilesChanged('whole');
    }
  }

  dispose(): void {
    this.attention.dispose();
  }

  /** Asks only for what is unfinished, out of date or failed; usually that is nothing. */
  private async catchUp(): Promise<boolean> {
    const { info, storage, cleanup } = this;
    if (info.error) {
      await this.load();
      return !info.error;
    }
    this.noticeFullDisk();
    if (this.scanDue && storage?.top.value && !storage.isScanning) {
      await this.rescan(this.scanDue);
    }
    const scannedAt =
      storage?.top.value?.complete && storage.top.value.scanned_at;
    if (scannedAt && scannedAt !== this.limitIsOfScan) {
      this.limitIsOfScan = scannedAt; // a stated limit is held against the scan
      await this.limit.refresh();
    }
    await Promise.all([
      (storage?.isCounting || storage?.top.error) && storage.refresh(),
      cleanup.catchUp()
    ]);
    return !(storage?.top.error || cleanup.hasFailed);
  }

  /** Whatever filled it is missing from an earlier scan. */
  private noticeFullDisk(): void {
    if (this.storage?.top.value) {
      const isFull = !!this.info.value?.disk_full;
      if (isFull && !this.wasFull && !this.storage.isScanning) {
        this.noteFilesChanged();
      }
      this.wasFull = isFull;
    }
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

  private async watchDisk(poll: Poll): Promise<boolean> {
    // After a failure `catchUp` asks, because it must then load the rest too.
    if (!this.info.error) {
      await this.info.refresh();
    }
    setPace(poll, this.info.value?.disk_full ? DISK_FULL_MS : DISK_FINE_MS);
    return true;
  }
}
