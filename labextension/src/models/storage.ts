import { Client } from '../api/client';
import { IMapNode } from '../api/types';
import { isWithin, joinPath, parentOf } from '../format';
import { Listing } from './listing';
import { moment } from './pacing';
import { Place } from './place';
import { messageOf, Reading } from './reading';

const FIRST_ROWS = 6;
const MORE_ROWS = 50;
const LARGEST_PAGE = 1000;
/** With fewer files, a whole scan is over before a quick one would pay. */
const QUICK_FROM_FILES = 100_000;

/** An open folder of the tree. */
export class Folder extends Listing {
  private rows = FIRST_ROWS;

  constructor(client: Client, path: string, onChange: () => void) {
    const whole = async () => {
      const page = (offset: number) =>
        client.disk(path, offset, Math.min(this.rows - offset, LARGEST_PAGE));
      const disk = await page(0);
      const wanted = Math.min(this.rows, disk.child_count);
      for (let at = LARGEST_PAGE; at < wanted; at += LARGEST_PAGE) {
        disk.children.push(...(await page(at)).children);
      }
      return disk;
    };
    super(() => client.diskOutline(path, FIRST_ROWS), whole, onChange);
  }

  showMore(): Promise<void> {
    this.rows += MORE_ROWS;
    return this.refresh();
  }
}

/** The scan of one root, and the folders that the user has opened in it. */
export class Storage {
  readonly top: Folder;
  /** The root's map, by which the bar is divided. */
  readonly map: Reading<IMapNode>;
  /** Null until the map is opened. */
  place: Place | null = null;
  private readonly open = new Map<string, Folder>();

  constructor(
    private readonly client: Client,
    readonly root: string,
    private readonly onChange: () => void
  ) {
    this.top = new Folder(client, root, onChange);
    this.map = new Reading(() => client.diskMap(root), onChange);
  }

  get isScanning(): boolean {
    return this.top.value?.scan?.state === 'running';
  }

  /** Also true while the figures are brought up to date after a cleanup. */
  get isCounting(): boolean {
    return !!this.top.value?.counting;
  }

  folder(path: string): Folder | undefined {
    return this.open.get(path);
  }

  toggle(path: string): void {
    if (this.open.has(path)) {
      for (const each of [...this.open.keys()]) {
        if (isWithin(each, path)) {
          this.open.delete(each);
        }
      }
    } else {
      const folder = new Folder(this.client, path, this.onChange);
      this.open.set(path, folder);
      void folder.refresh();
    }
    this.onChange();
  }

  /** A deleted row goes at once, since a huge folder is slow to list again. */
  forget(path: string): void {
    const disk = this.open.get(parentOf(path))?.value;
    if (disk) {
      const left = disk.children.filter(
        ({ name }) => joinPath(disk.path, name) !== path
      );
      disk.child_count -= disk.children.length - left.length;
      disk.children = left;
      this.onChange();
    }
  }

  async zoomTo(path: string): Promise<void> {
    const days = this.place?.days ?? 1;
    this.place = new Place(this.client, path, days, this.onChange);
    this.onChange();
    await this.refreshPlace();
  }

  closeMap(): void {
    this.place = null;
  }

  async refresh(): Promise<void> {
    // The top first: once it says that the scan has ended, the others must be final too.
    await this.top.refresh();
    const others = Promise.all([
      ...[...this.open.values()].map(folder => folder.refresh()),
      !this.isCounting && this.map.refresh(),
      this.refreshPlace()
    ]);
    // A huge folder must hold up neither the progress nor the buttons.
    await Promise.race([others, moment()]);
  }

  rescan(mayBeQuick: boolean): Promise<void> {
    const isLarge = (this.top.value?.files ?? 0) >= QUICK_FROM_FILES;
    return this.thenRefresh(this.client.scan(this.root, mayBeQuick && isLarge));
  }

  async cancel(): Promise<void> {
    const job = this.top.value?.scan;
    if (job) {
      await this.thenRefresh(this.client.cancel(job));
    }
  }

  private async refreshPlace(): Promise<void> {
    const { place } = this;
    await place?.refresh();
    if (place?.isGone && place === this.place && place.path !== this.root) {
      await this.zoomTo(parentOf(place.path));
    }
  }

  private async thenRefresh(request: Promise<unknown>): Promise<void> {
    try {
      await request;
      await this.refresh();
    } catch (failure) {
      this.top.error = messageOf(failure);
      this.onChange();
    }
  }
}
