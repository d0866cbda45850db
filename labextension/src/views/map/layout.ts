// Where each tile of the treemap goes.

import { hierarchy, HierarchyRectangularNode, treemap } from 'd3-hierarchy';

import { IMapNode } from '../../api/types';
import { joinPath } from '../../format';
import { Kind, Kinds } from '../../models/kinds';

const LABEL_PX = 18;
const LABELLED_WIDTH_PX = 44;
const SMALLEST_PX = 3;
/** A folder that is nearly all one subfolder shares its tile, which saves a frame and a click. */
const NEARLY_ALL = 0.98;

interface IArea {
  label: string;
  path: string;
  kind: Kind;
  bytes: number;
  isFolder: boolean;
  children: IArea[];
}

export interface ITile extends Omit<IArea, 'children'> {
  box: { left: number; top: number; width: number; height: number };
  hasLabel: boolean;
  /** Where a click zooms to, if anywhere: a tile too small to name goes by the folder around it. */
  leadsTo: string | null;
}

type Placed = HierarchyRectangularNode<IArea>;

/** Parents first, so that their children are drawn over them. */
export function layOut(
  top: IMapNode,
  path: string,
  kinds: Kinds,
  size: [number, number]
): ITile[] {
  const root = hierarchy(areaOf(top, path, kinds.of(path), kinds, true))
    .sum(({ bytes, children }) =>
      Math.max(
        children.reduce((rest, child) => rest - child.bytes, bytes),
        0
      )
    )
    .sort((a, b) => b.data.bytes - a.data.bytes);
  const placed = treemap<IArea>()
    .size(size)
    .round(true)
    .paddingOuter(node => (node.depth && isFramed(node) ? 2 : 0))
    .paddingTop(node => (node.depth && isFramed(node) ? LABEL_PX : 0))(root);
  return placed
    .descendants()
    .filter(({ x0, x1, y0, y1 }) => Math.min(x1 - x0, y1 - y0) >= SMALLEST_PX)
    .map(node => ({
      ...node.data,
      box: {
        left: node.x0,
        top: node.y0,
        width: node.x1 - node.x0,
        height: node.y1 - node.y0
      },
      hasLabel: hasLabel(node),
      leadsTo: leadsTo(node)
    }));
}

function areaOf(
  node: IMapNode,
  path: string,
  around: Kind,
  kinds: Kinds,
  isTop = false
): IArea {
  const isEnvironment = node.environment && around === 'own';
  const kind = kinds.at(path) ?? (isEnvironment ? 'environments' : around);
  const bytes = node.bytes ?? 0;
  const children = node.children.map(child =>
    areaOf(child, joinPath(path, child.name), kind, kinds)
  );
  const main = children.find(
    child => child.isFolder && child.bytes >= bytes * NEARLY_ALL
  );
  if (main && !isTop) {
    return { ...main, label: `${node.name}/${main.label}` };
  }
  const isFolder = node.kind === 'directory';
  return { label: node.name, path, kind, bytes, isFolder, children };
}

function isFramed({ x0, x1, y0, y1 }: Placed): boolean {
  return x1 - x0 >= LABELLED_WIDTH_PX && y1 - y0 >= 2.5 * LABEL_PX;
}

function hasLabel(node: Placed): boolean {
  const { children, depth, x0, x1, y0, y1 } = node;
  const fits = x1 - x0 >= LABELLED_WIDTH_PX && y1 - y0 >= LABEL_PX;
  return depth > 0 && (children ? isFramed(node) : fits);
}

function leadsTo(node: Placed): string | null {
  const named = node.ancestors().find(up => hasLabel(up) || up.depth === 1);
  return named?.data.isFolder ? named.data.path : null;
}
