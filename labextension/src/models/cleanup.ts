import { Client, pause } from '../api/client';
import {
  CleanJob,
  ICacheItem,
  ICaches,
  ICleanedItem,
  IHistory,
  IJob,
  ITrash,
  ITrashQuery,
  RestoreJob
} from '../api/types';
import { messageOf, Reading } from './reading';

const HISTORY_ITEMS = 20;

export type Change =
  | { kind: 'delete' | 'preview'; job: CleanJob | null; ownPath?: string }
  | { kind: 'restore'; job: RestoreJob | null };

export function isCleanable(item: ICacheItem): boolean {
  return item.risk !== 'keep' && item.blocked === null;
}

/** What can be freed, and the change that is running or ran last. */
export class Cleanup {
  readonly caches: Reading<ICaches>;
  readonly trash: Reading<ITrash>;
  readonly history: Reading<IHistory>;
  change: Change | null = null;
  failure: string | null = null;
  isWorking = false;

  constructor(
    private readonly client: Client,
    private readonly onChange: () => void,
    private readonly afterChange: () => Promise<void>
  ) {
    this.caches = new Reading(() => client.caches(), onChange);
    this.trash = new Reading(() => client.trash({ limit: 0 }), onChange);
    this.history = new Reading(() => client.history(HISTORY_ITEMS), onChange);
  }

  get hasFailed(): boolean {
    return !!(this.caches.error || this.trash.error);
  }

  get items(): ICacheItem[] {
    return this.caches.value?.items ?? [];
  }

  /** The user's own file or folder, if the last change deleted all of it. */
  get deletedPath(): string | undefined {
    const { change } = this;
    return change?.kind === 'delete' &&
      change.job?.result?.items[0]?.status === 'cleaned'
      ? change.ownPath
      : undefined;
  }

  /** The items that the one-click button stands for. */
  get oneClick(): ICacheItem[] {
    return this.items.filter(item => item.risk === 'safe' && isCleanable(item));
  }

  async refresh(): Promise<void> {
    const readings = [this.caches, this.trash, this.history];
    await Promise.all(readings.map(reading => reading.refresh()));
  }

  /** Asks again for what is still being counted, or has failed. */
  async catchUp(): Promise<void> {
    const behind = [this.caches, this.trash].filter(
      ({ value, error }) => error || value?.complete === false
    );
    await Promise.all(behind.map(reading => reading.refresh()));
  }

  /** Waits until the Trash is counted, or until `isWanted` says that nobody waits any more. */
  async listTrash(query: ITrashQuery, isWanted = () => true): Promise<ITrash> {
    for (;;) {
      const trash = await this.client.trash(query);
      if (trash.complete || !isWanted()) {
        return trash;
      }
      await pause();
    }
  }

  clean(ids: string[], confirm: boolean): Promise<void> {
    return this.run({ kind: 'delete', job: null }, () =>
      this.client.clean(ids, confirm)
    );
  }

  restore(ids: string[]): Promise<void> {
    return this.run({ kind: 'restore', job: null }, () =>
      this.client.restore(ids)
    );
  }

  deleteOwn(path: string, id: string): Promise<void> {
    return this.run({ kind: 'delete', job: null, ownPath: path }, () =>
      this.client.deleteOwn(path, id)
    );
  }

  /** Rejects with the reason if it may not be deleted. Gives nothing if it was cancelled. */
  async previewDeletion(path: string): Promise<ICleanedItem | undefined> {
    const preview: Change = { kind: 'preview', job: null };
    await this.run(preview, () => this.client.deleteOwn(path));
    const { failure } = this;
    if (this.change === preview) {
      this.change = this.failure = null;
      this.onChange();
      if (failure) {
        throw new Error(failure);
      }
    }
    return preview.job?.result?.items[0];
  }

  async cancel(): Promise<void> {
    const job = this.change?.job;
    if (job?.state === 'running') {
      // If this fails, so will the polling of the job, which says why.
      await this.client.cancel(job).catch(() => undefined);
    }
  }

  private async run<Job extends IJob<unknown, unknown>>(
    change: Change & { job: Job | null },
    start: () => Promise<Job>
  ): Promise<void> {
    if (this.isWorking) {
      return;
    }
    const watched: { job: Job | null } = change;
    this.isWorking = true;
    this.change = change;
    this.failure = null;
    this.onChange();
    try {
      await this.client.follow(await start(), job => {
        watched.job = job;
        this.failure = job.message;
        this.onChange();
      });
    } catch (failure) {
      this.failure = messageOf(failure);
    }
    this.onChange();
    if (change.kind !== 'preview') {
      await Promise.all([this.refresh(), this.afterChange()]);
    }
    this.isWorking = false;
    this.onChange();
  }
}
