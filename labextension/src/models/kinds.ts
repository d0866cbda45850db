import { ICacheItem, IMapNode } from '../api/types';
import { isWithin, joinPath, parentOf } from '../format';

export type Kind = 'trash' | 'caches' | 'models' | 'environments' | 'own';

export interface ISorted {
  name: string;
  path: string;
  kind: Kind;
  bytes: number;
  isFolder: boolean;
  children: ISorted[];
}

const NEARLY_ALL = 0.95;
const OF_GROUP: Partial<Record<ICacheItem['group'], Kind>> = {
  trash: 'trash',
  cache: 'caches',
  package: 'environments',
  model: 'models',
  environment: 'environments'
};

/** The bytes of each kind in a folder, as the map colours them. */
export function bytesByKind(top: ISorted): Map<Kind, number> {
  const totals = new Map<Kind, number>();
  const add = ({ kind, bytes, children }: ISorted) => {
    const undrawn = children.reduce((left, child) => left - child.bytes, bytes);
    totals.set(kind, (totals.get(kind) ?? 0) + undrawn);
    children.forEach(add);
  };
  add(top);
  return totals;
}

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

  /** Of a node of the map, and of all below it. */
  sort(node: IMapNode, path: string, around = this.of(path)): ISorted {
    const isEnvironment = node.environment && around === 'own';
    const kind =
      this.places.get(path) ?? (isEnvironment ? 'environments' : around);
    const children = node.children.map(child =>
      this.sort(child, joinPath(path, child.name), kind)
    );
    const bytes = node.bytes ?? 0;
    const others = children.filter(child => child.kind !== 'own');
    const share = others.reduce((sum, child) => sum + child.bytes, 0) / bytes;
    // A folder such as .cache, which holds little else, goes by its largest part.
    const main = kind === 'own' && share > NEARLY_ALL ? others[0]?.kind : kind;
    const isFolder = node.kind === 'directory';
    const { name } = node;
    return { name, path, kind: main ?? kind, bytes, isFolder, children };
  }

  /** `top` is what the map knows, which includes environments wherever they lie. */
  of(path: string, top?: ISorted): Kind {
    const inside = top?.children.find(child => isWithin(path, child.path));
    if (inside?.path === path || inside?.kind === 'environments') {
      return inside.kind;
    }
    if (inside) {
      return this.of(path, inside);
    }
    for (let at = path; at !== '/'; at = parentOf(at)) {
      const kind = this.places.get(at);
      if (kind) {
        return kind;
      }
    }
    return top?.kind === 'environments' ? top.kind : 'own';
  }
}
