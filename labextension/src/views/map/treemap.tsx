import React, { useMemo, useRef } from 'react';

import { below, printable, size } from '../../format';
import { ISorted } from '../../models/kinds';
import { usePanel } from '../context';
import { layOut } from './layout';
import { useSize } from './useSize';

/** For the pointer. The lists beside it do the same by keyboard. */
export function Treemap(props: {
  top: ISorted;
  selected: string | null;
  onZoom: (path: string) => void;
  onSelect: (file: { path: string; bytes: number }) => void;
}): JSX.Element {
  const { trans } = usePanel();
  const { top } = props;
  const ref = useRef<HTMLDivElement>(null);
  const room = useSize(ref);
  const tiles = useMemo(() => layOut(top, room), [top, room]);
  const rest = trans.__('Smaller items');
  return (
    <div
      ref={ref}
      className="gpuws-treemap"
      role="img"
      aria-label={trans.__('Map of %1', printable(top.name))}
    >
      {tiles.map(tile => (
        <div
          key={tile.isRest ? `${tile.path}/` : tile.path}
          className={[
            `gpuws-tile gpuws-fill-${tile.kind}`,
            tile.isFolder ? 'gpuws-mod-folder' : '',
            tile.path === props.selected ? 'gpuws-mod-selected' : ''
          ].join(' ')}
          style={tile.box}
          title={`${tile.isRest ? rest : printable(below(tile.path, top.path) || tile.name)}\n${size(tile.bytes)}`}
          onClick={() =>
            tile.leadsTo
              ? props.onZoom(tile.leadsTo)
              : tile.isFolder || props.onSelect(tile)
          }
        >
          {tile.hasLabel && (
            <div className="gpuws-ellipsis">
              {tile.isRest ? <i>{rest}</i> : printable(tile.name)}{' '}
              <small>{size(tile.bytes)}</small>
            </div>
          )}
        </div>
      ))}
    </div>
  );
}
