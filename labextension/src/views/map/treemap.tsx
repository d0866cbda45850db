import React, { useMemo, useRef } from 'react';

import { IMapNode } from '../../api/types';
import { below, printable, size } from '../../format';
import { Kinds } from '../../models/kinds';
import { usePanel } from '../context';
import { layOut } from './layout';
import { useSize } from './useSize';

/** For the pointer. The lists beside it do the same by keyboard. */
export function Treemap(props: {
  top: IMapNode;
  path: string;
  kinds: Kinds;
  selected: string | null;
  onZoom: (path: string) => void;
  onSelect: (file: { path: string; bytes: number }) => void;
}): JSX.Element {
  const { trans } = usePanel();
  const { top, path, kinds } = props;
  const ref = useRef<HTMLDivElement>(null);
  const room = useSize(ref);
  const tiles = useMemo(
    () => layOut(top, path, kinds, room),
    [top, path, kinds, room]
  );
  return (
    <div
      ref={ref}
      className="gpuws-treemap"
      role="img"
      aria-label={trans.__('Map of %1', printable(top.name))}
    >
      {tiles.map(tile => (
        <div
          key={tile.path}
          className={[
            `gpuws-tile gpuws-fill-${tile.kind}`,
            tile.isFolder ? 'gpuws-mod-folder' : '',
            tile.path === props.selected ? 'gpuws-mod-selected' : ''
          ].join(' ')}
          style={tile.box}
          title={`${printable(below(tile.path, path) || tile.label)}\n${size(tile.bytes)}`}
          onClick={() =>
            tile.leadsTo
              ? props.onZoom(tile.leadsTo)
              : tile.isFolder || props.onSelect(tile)
          }
        >
          {tile.hasLabel && (
            <div className="gpuws-ellipsis">
              {printable(tile.label)} <small>{size(tile.bytes)}</small>
            </div>
          )}
        </div>
      ))}
    </div>
  );
}
