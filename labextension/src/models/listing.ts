import { IDisk } from '../api/types';
import { Reading } from './reading';

/** The start of a folder's entries. Its outline is shown until they have all been looked up. */
export class Listing extends Reading<IDisk> {
  constructor(
    outline: () => Promise<IDisk>,
    whole: () => Promise<IDisk>,
    onChange: () => void
  ) {
    super(() => (this.value ? whole() : outline()), onChange);
  }

  get isFillingIn(): boolean {
    return !!this.value?.outline && !this.error;
  }

  override async refresh(): Promise<void> {
    const isFirst = !this.value;
    await super.refresh();
    if (isFirst && this.isFillingIn) {
      await super.refresh();
    }
  }
}
