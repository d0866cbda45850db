// What stands beside the map: the folder's contents, and three ways to find what matters in it.

import React, { ReactNode, useState } from 'react';

import { IDiskLists } from '../../api/types';
import { age, below, count, joinPath, size } from '../../format';
import { Kind } from '../../models/kinds';
import { Place } from '../../models/place';
import { usePanel } from '../context';
import { Loaded, Notice } from '../parts';
import { Entry } from './entry';
import { Scroller } from './scroller';

interface IProps {
  place: Place;
  kindOf: (path: string) => Kind;
  onZoom: (path: string) => void;
}

export function Lists(props: IProps): JSX.Element {
  const { trans } = usePanel();
  const [shown, setShown] = useState(0);
  const lists = [
    { name: trans.__('Contents'), List: FolderContents },
    { name: trans.__('Largest files'), List: LargestFiles },
    { name: trans.__('Most files'), List: MostFiles },
    { name: trans.__('Growth'), List: Growth }
  ];
  const List = lists[shown]?.List ?? FolderContents;
  return (
    <div className="gpuws-map-lists">
      <div className="gpuws-tabs">
        {lists.map(({ name }, index) => (
          <button
            key={name}
            aria-pressed={index === shown}
            onClick={() => setShown(index)}
          >
            {name}
          </button>
        ))}
      </div>
      <List key={props.place.path} {...props} />
    </div>
  );
}

function FolderContents({ place, kindOf, onZoom }: IProps): JSX.Element {
  const { trans } = usePanel();
  const { contents } = place;
  const row = (index: number) => {
    const entry = contents.at(index);
    if (!entry) {
      return <div key={index} className="gpuws-row" role="listitem" />;
    }
    const path = joinPath(place.path, entry.name);
    const isFolder = entry.kind === 'directory';
    return (
      <Entry
        key={index}
        path={path}
        name={isFolder ? `${entry.name}/` : entry.name}
        kind={kindOf(path)}
        note={entry.note}
        figure={entry.bytes === null ? '' : size(entry.bytes)}
        hasActions={entry.kind !== 'mount'}
        onOpen={isFolder ? () => onZoom(path) : undefined}
      />
    );
  };
  return (
    <Loaded reading={contents.first} waiting={trans.__('Listing…')}>
      {({ child_count: length, outline }) => (
        <>
          {contents.error && <Notice tone="error">{contents.error}</Notice>}
          {!outline && (
            <Remark>
              {trans._n('%2 entry', '%2 entries', length, count(length))}
            </Remark>
          )}
          {contents.first.isFillingIn && (
            <Remark>{trans.__('Listing smaller files…')}</Remark>
          )}
          <Scroller
            label={trans.__('Contents')}
            length={length}
            onShow={(from, to) => contents.show(from, to)}
          >
            {row}
          </Scroller>
        </>
      )}
    </Loaded>
  );
}

function LargestFiles({ place, kindOf }: IProps): JSX.Element {
  const { trans } = usePanel();
  return (
    <Ranking place={place} ifEmpty={trans.__('There are no large files here.')}>
      {lists =>
        lists.largest_files.map(({ path, bytes, modified_at }) => (
          <Entry
            key={path}
            path={path}
            name={below(path, place.path)}
            kind={kindOf(path)}
            note={age(modified_at, trans)}
            figure={size(bytes)}
          />
        ))
      }
    </Ranking>
  );
}

function MostFiles(props: IProps): JSX.Element {
  const { trans } = usePanel();
  return (
    <Ranking place={props.place} ifEmpty={trans.__('There are no files here.')}>
      {lists =>
        lists.most_files.map(({ path, bytes, files }) => (
          <FolderEntry
            {...props}
            key={path}
            path={path}
            note={size(bytes)}
            figure={trans._n('%2 file', '%2 files', files, count(files))}
          />
        ))
      }
    </Ranking>
  );
}

function Growth(props: IProps): JSX.Element {
  const { trans } = usePanel();
  const { place } = props;
  const since = place.lists.value?.grown_since;
  const ifEmpty = since
    ? trans.__('Nothing here has grown.')
    : trans.__('There is no earlier scan to compare with yet.');
  return (
    <>
      <Remark>
        <select
          className="gpuws-select"
          aria-label={trans.__('How far back to look')}
          value={place.days}
          onChange={event => void place.compareWith(+event.target.value)}
        >
          <option value={1}>{trans.__('A day')}</option>
          <option value={7}>{trans.__('A week')}</option>
          <option value={30}>{trans.__('A month')}</option>
        </select>{' '}
        {since && trans.__('against the scan made %1', age(since, trans))}
      </Remark>
      <Ranking place={place} ifEmpty={ifEmpty}>
        {lists =>
          lists.grown.map(({ path, bytes, grown_bytes }) => (
            <FolderEntry
              {...props}
              key={path}
              path={path}
              note={trans.__('now %1', size(bytes))}
              figure={`+${size(grown_bytes)}`}
            />
          ))
        }
      </Ranking>
    </>
  );
}

function FolderEntry(
  props: IProps & { path: string; note: string; figure: string }
): JSX.Element {
  const { trans } = usePanel();
  const { path, place } = props;
  const isHere = path === place.path;
  return (
    <Entry
      path={path}
      name={isHere ? trans.__('This folder') : `${below(path, place.path)}/`}
      kind={props.kindOf(path)}
      note={props.note}
      figure={props.figure}
      hasActions={!isHere}
      onOpen={isHere ? undefined : () => props.onZoom(path)}
    />
  );
}

function Ranking(props: {
  place: Place;
  ifEmpty: string;
  children: (lists: IDiskLists) => JSX.Element[];
}): JSX.Element {
  const { trans } = usePanel();
  return (
    <Loaded reading={props.place.lists} waiting={trans.__('Listing…')}>
      {lists => {
        const rows = props.children(lists);
        return rows.length ? (
          <div className="gpuws-scroller" role="list">
            {rows}
          </div>
        ) : (
          <Remark>{props.ifEmpty}</Remark>
        );
      }}
    </Loaded>
  );
}

function Remark(props: { children: ReactNode }): JSX.Element {
  return <div className="gpuws-quiet gpuws-small">{props.children}</div>;
}
