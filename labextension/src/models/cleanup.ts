import { Client } from '../api/client';
import { CleanJob, ICacheItem, ICaches, ITrash } from '../api/types';
import { messageOf, Reading } from './reading';

const JOB_POLL_MS = 200;

export interface IInventory {
  caches: ICaches;
  trash: ITrash;
}

export function isTrash(item: ICacheItem): boolean {
  return item.tool === 'Trash';
}

export function isCleanable(item: ICacheItem): boolean {
  return item.risk !== 'keep' && item.blocked === null;
}

/** What can be freed, and the cleanup that is running or ran last. */
export class Cleanup {
  readonly inventory: Reading<IInventory>;
  job: CleanJob | null = null;
  failure: string | null = null;
  isWorking = false;

  constructor(
    private readonly client: Client,
    private readonly onChange: () => void,
    private readonly afterDeleting: () => Promise<void>
  ) {
    this.inventory = new Reading(async () => {
      const [caches, trash] = await Promise.all([
        client.caches(),
        client.trash(0)
      ]);
      return { caches, trash };
    }, onChange);
  }

  get isCounting(): boolean {
    const value = this.inventory.value;
    return !!value && !(value.caches.complete && value.trash.complete);
  }

  get items(): ICacheItem[] {
    return this.inventory.value?.caches.items ?? [];
  }

  /** The items that the one-click button stands for. */
  get oneClick(): ICacheItem[] {
    return this.items.filter(item => item.risk === 'safe' && isCleanable(item));
  }

  async clean(ids: string[], confirm: boolean): Promise<void> {
    if (this.isWorking) {
      return;
    }
    this.isWorking = true;
    this.job = this.failure = null;
    this.onChange();
    try {
      let job = await this.client.clean(ids, confirm);
      while (job.state === 'running') {
        this.job = job;
        this.onChange();
        await new Promise(resolve => setTimeout(resolve, JOB_POLL_MS));
        job = await this.client.job(job);
      }
      this.job = job;
      this.failure = job.message;
    } catch (failure) {
      this.job = null;
      this.failure = messageOf(failure);
    }
    this.onChange();
    await Promise.all([this.inventory.refresh(), this.afterDeleting()]);
    this.isWorking = false;
    this.onChange();
  }

  async cancel(): Promise<void> {
    if (this.job?.state === 'running') {
      // If this fails, so will the polling of the job, which says why.
      await this.client.cancel(this.job).catch(() => undefined);
    }
  }
}
