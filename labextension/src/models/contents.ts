import { Client } from '../api/client';
import { IDisk, IDiskEntry } from '../api/types';
import { Listing } from './listing';
import { Reading } from './reading';

const PAGE = 200;

/** A folder of any size, of which only the pages around what is shown are held. */
export class Contents {
  /** It is always held, because it says how many entries there are. */
  readonly first: Listing;
  private readonly pages = new Map<number, Reading<IDisk>>();
  private wanted: number[] = [];
  private isFetching = false;

  constructor(
    private readonly client: Client,
    private readonly path: string,
    private readonly onChange: () => void
  ) {
    this.first = new Listing(
      () => client.diskOutline(path, PAGE),
      () => client.disk(path, 0, PAGE),
      onChange
    );
  }

  get error(): string | null {
    return this.wanted.map(n => this.pages.get(n)?.error).find(Boolean) ?? null;
  }

  at(index: number): IDiskEntry | undefined {
    const number = Math.floor(index / PAGE);
    const page = number ? this.pages.get(number) : this.first;
    return page?.value?.children[index % PAGE];
  }

  show(from: number, to: number): void {
    const [first, last] = [Math.floor(from / PAGE), Math.floor(to / PAGE)];
    this.wanted = [first, last, last + 1, first - 1].filter(
      number => number > 0
    );
    void this.fetchWanted();
  }

  async refresh(): Promise<void> {
    const readings = [this.first, ...this.pages.values()];
    await Promise.all(readings.map(reading => reading.refresh()));
  }

  /** One at a time, so that dragging the scroll bar does not ask for every page that it passes. */
  private async fetchWanted(): Promise<void> {
    const number = this.wanted.find(each => !this.pages.has(each));
    if (this.isFetching || number === undefined) {
      return;
    }
    for (const held of this.pages.keys()) {
      if (!this.wanted.includes(held)) {
        this.pages.delete(held);
      }
    }
    const page = this.page(number);
    this.pages.set(number, page);
    this.isFetching = true;
    await page.refresh();
    this.isFetching = false;
    await this.fetchWanted();
  }

  private page(number: number): Reading<IDisk> {
    return new Reading(
      () => this.client.disk(this.path, number * PAGE, PAGE),
      this.onChange
    );
  }
}
