import { ICacheItem } from '../api/types';
import { isWithin } from '../format';

export type Kind = 'trash' | 'caches' | 'models' | 'environments' | 'own';

const OF_GROUP: Partial<Record<ICacheItem['group'], Kind>> = {
  trash: 'trash',
  cache: 'caches',
  package: 'environments',
  model: 'models',
  environment: 'environments'
};

/** What a path holds, going by the places that cleanup knows. */
export class Kinds {
  private readonly places = new Map<string, Kind>();

  constructor(items: ICacheItem[], root: string) {
    for (const { group, path } of items) {
      const kind = OF_GROUP[group];
      // An item that is strewn over a whole root says nothing of the rest of it.
      if (kind && !isWithin(root, path)) {
        this.places.set(path, kind);
      }
    }
  }

  /** Only where a place begins. */
  at(path: string): Kind | undefined {
    return this.places.get(path);
  }

  of(path: string): Kind {
    for (let at = path; at; at = at.slice(0, at.lastIndexOf('/'))) {
      const kind = this.at(at);
      if (kind) {
        return kind;
      }
    }
    return 'own';
  }
}
