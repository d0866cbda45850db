// Lists of what cleanup knows, for reading.

import React from 'react';

import { ICacheItem, IHeldFile, IHistory } from '../api/types';
import { age, count, printable, shorten, size } from '../format';
import { isCleanable } from '../models/cleanup';
import { usePanel } from './context';
import { Disclosure, Notice } from './parts';

export function Items(props: { items: ICacheItem[] }): JSX.Element {
  return (
    <>
      {props.items.map(item => (
        <div key={item.id}>
          <div className="gpuws-line" title={item.note}>
            <span>{printable(item.title)}</span>
            <span className="gpuws-figure">{size(item.bytes)}</span>
          </div>
          <Remarks item={item} withPath />
          {item.parts.map(({ name, bytes, command }) => (
            <Disclosure
              key={name}
              summary={<span className="gpuws-small">{printable(name)}</span>}
              aside={
                <span className="gpuws-figure gpuws-small">{size(bytes)}</span>
              }
            >
              <code className="gpuws-command">
                {command && printable(command)}
              </code>
            </Disclosure>
          ))}
        </div>
      ))}
    </>
  );
}

export function Remarks(props: {
  item: ICacheItem;
  withPath: boolean;
}): JSX.Element {
  const { trans, workspace } = usePanel();
  const { item } = props;
  const short = (text: string) => shorten(text, workspace.home);
  const [first] = item.kept;
  const isExplained =
    item.risk === 'keep' || (item.risk !== 'safe' && item.group !== 'model');
  return (
    <div className="gpuws-small gpuws-quiet">
      {props.withPath && <div>{short(item.path)}</div>}
      {isExplained && <div>{item.note}</div>}
      {item.blocked && <div>{trans.__('Kept: %1.', short(item.blocked))}</div>}
      {first && !item.blocked && (
        <div>
          {trans.__('%1 stays: %2.', short(first.path), short(first.reason))}{' '}
          {item.kept_count > 1 &&
            trans.__('%1 stay in all.', count(item.kept_count))}
        </div>
      )}
      {isCleanable(item) && item.freeable_bytes !== item.bytes && (
        <div>
          {trans.__('Up to %1 can be freed.', size(item.freeable_bytes))}
        </div>
      )}
    </div>
  );
}

export function HeldFiles(props: { files: IHeldFile[] }): JSX.Element | null {
  const { trans, workspace } = usePanel();
  const bytes = props.files.reduce((sum, file) => sum + file.bytes, 0);
  if (!bytes) {
    return null;
  }
  return (
    <Notice tone="warning">
      <Disclosure
        summary={trans.__('%1 is deleted, but still open', size(bytes))}
      >
        <span className="gpuws-small">
          {trans.__('The space comes back when the process ends.')}
        </span>
        {props.files.map((file, index) => (
          <div key={index} className="gpuws-small">
            <div className="gpuws-line">
              <strong>{printable(file.holder)}</strong>
              <span className="gpuws-figure">{size(file.bytes)}</span>
            </div>
            {shorten(file.path, workspace.home)}
          </div>
        ))}
      </Disclosure>
    </Notice>
  );
}

export function History(props: {
  history: IHistory | null;
}): JSX.Element | null {
  const { trans, workspace } = usePanel();
  if (!props.history?.items.length) {
    return null;
  }
  return (
    <Disclosure summary={trans.__('History')}>
      {props.history.items.map(
        ({ at, action, title, path, freed_bytes, names }, index) => (
          <div key={index}>
            <div className="gpuws-line">
              <span>{printable(title)}</span>
              <span className="gpuws-figure">
                {action === 'restore'
                  ? trans.__('restored')
                  : size(freed_bytes)}
              </span>
            </div>
            <div className="gpuws-small gpuws-quiet">
              {age(at, trans)} ·{' '}
              {action === 'housekeeping' && `${trans.__('automatic')} · `}
              {(names.length ? names : [path])
                .map(name => shorten(name, workspace.home))
                .join(', ')}
            </div>
          </div>
        )
      )}
    </Disclosure>
  );
}
