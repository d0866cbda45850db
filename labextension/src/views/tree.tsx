import React from 'react';

import { IDiskEntry } from '../api/types';
import { count, joinPath, printable, size } from '../format';
import { Folder, Storage } from '../models/storage';
import { Actions } from './actions';
import { usePanel } from './context';
import { Busy, Button, Caret, Loaded } from './parts';

// Deeper rows are not indented further, so that their names stay readable.
const INDENTED_LEVELS = 6;
const INDENT_PX = 10;
/** More than this is better scrolled through beside the map. */
const MANY_ROWS = 200;

interface ILevel {
  storage: Storage;
  depth: number;
}

export function Tree(props: ILevel & { folder: Folder }): JSX.Element | null {
  const { trans, jupyter } = usePanel();
  const disk = props.folder.value;
  if (!disk) {
    return null;
  }
  const more = disk.child_count - disk.children.length;
  const showMore = () => {
    if (more <= MANY_ROWS) {
      return props.folder.showMore();
    }
    jupyter.run('gpuws:show-map');
    return props.storage.zoomTo(disk.path);
  };
  const problem = disk.problems.find(({ path }) => path === disk.path);
  return (
    <ul className="gpuws-tree">
      {disk.children.map(entry => (
        <Row
          key={entry.name}
          storage={props.storage}
          depth={props.depth}
          entry={entry}
          path={joinPath(disk.path, entry.name)}
        />
      ))}
      {props.folder.isFillingIn && (
        <li style={indent(props.depth)}>
          <Busy>{trans.__('Listing smaller files…')}</Busy>
        </li>
      )}
      {!disk.outline && (more > 0 || !disk.child_count) && (
        <li className="gpuws-tree-end" style={indent(props.depth)}>
          {more > 0 ? (
            <Button kind="link" onClick={showMore}>
              {trans.__('%1 more', count(more))}
            </Button>
          ) : (
            <span className="gpuws-quiet">
              {problem?.reason ?? trans.__('Empty')}
            </span>
          )}
        </li>
      )}
    </ul>
  );
}

function Row(props: ILevel & { entry: IDiskEntry; path: string }): JSX.Element {
  const { trans } = usePanel();
  const { storage, depth, entry, path } = props;
  const folder = storage.folder(path);
  const share = (entry.bytes ?? 0) / (storage.top.value?.bytes || 1);
  const name = printable(entry.name);
  const files = entry.files ?? 0;
  const tooltip = [
    name,
    entry.note,
    entry.bytes !== null && size(entry.bytes),
    entry.kind === 'directory' &&
      trans._n('%2 file', '%2 files', files, count(files))
  ];
  const row = {
    className: 'gpuws-row',
    title: tooltip.filter(Boolean).join('\n'),
    style: {
      ...indent(depth),
      backgroundSize: `${100 * Math.min(share, 1)}% 100%`
    }
  };
  const cells = (
    <>
      <span className="gpuws-row-label">
        <span className="gpuws-row-name">{name}</span>
        {entry.note && <span className="gpuws-note">{entry.note}</span>}
      </span>
      <span className="gpuws-figure">
        {entry.bytes === null ? '' : size(entry.bytes)}
      </span>
    </>
  );
  return (
    <li>
      <div className="gpuws-entry">
        {entry.kind === 'directory' ? (
          <button
            {...row}
            aria-expanded={!!folder}
            onClick={() => storage.toggle(path)}
          >
            <Caret open={!!folder} />
            {cells}
          </button>
        ) : (
          <div {...row}>
            <span className="gpuws-caret" />
            {cells}
          </div>
        )}
        {entry.kind !== 'mount' && <Actions path={path} />}
      </div>
      {folder && (
        <Loaded reading={folder} waiting={trans.__('Listing…')}>
          {() => <Tree storage={storage} folder={folder} depth={depth + 1} />}
        </Loaded>
      )}
    </li>
  );
}

function indent(depth: number): React.CSSProperties {
  return { paddingLeft: 4 + INDENT_PX * Math.min(depth, INDENTED_LEVELS) };
}
