import { IDisk } from '../api/types';
import { moment, oneAtATime } from './pacing';
import { Reading } from './reading';

/** The start of a folder's entries. Its outline is shown until they have all been looked up. */
export class Listing extends Reading<IDisk> {
  private isLate = false;

  constructor(
    outline: () => Promise<IDisk>,
    whole: () => Promise<IDisk>,
    onChange: () => void
  ) {
    super(() => (this.value ? whole() : outline()), onChange);
  }

  get isFillingIn(): boolean {
    return this.isLate || (!!this.value?.outline && !this.error);
  }

  override refresh(): Promise<void> {
    return this.list();
  }

  private readonly list = oneAtATime(async () => {
    if (!this.value) {
      await super.refresh();
      if (!this.isFillingIn) {
        return;
      }
    }
    const listed = super.refresh();
    this.isLate = await Promise.race([
      listed.then(() => false),
      moment().then(() => true)
    ]);
    if (this.isLate) {
      this.onChange();
      await listed;
      this.isLate = false;
      this.onChange();
    }
  });
}
