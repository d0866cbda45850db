import { Client, Refusal } from '../api/client';
import { IDiskLists, IMapNode } from '../api/types';
import { Contents } from './contents';
import { oneAtATime } from './pacing';
import { Reading } from './reading';

/** The folder that the map is zoomed to. */
export class Place {
  readonly map: Reading<IMapNode>;
  readonly lists: Reading<IDiskLists>;
  readonly contents: Contents;
  isGone = false;

  /** `days` is how far back growth is measured. */
  constructor(
    client: Client,
    readonly path: string,
    public days: number,
    onChange: () => void
  ) {
    this.map = new Reading(
      () =>
        client.diskMap(path).catch((failure: unknown) => {
          this.isGone = failure instanceof Refusal && failure.status === 404;
          throw failure;
        }),
      onChange
    );
    this.lists = new Reading(() => client.diskLists(path, this.days), onChange);
    this.contents = new Contents(client, path, onChange);
  }

  readonly refresh = oneAtATime(async () => {
    const parts = [this.map, this.contents, this.lists];
    await Promise.all(parts.map(part => part.refresh()));
  });

  compareWith(days: number): Promise<void> {
    this.days = days;
    return this.lists.refresh();
  }
}
