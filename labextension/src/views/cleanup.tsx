import { checkIcon } from '@jupyterlab/ui-components';
import React from 'react';

import { ICacheItem, ITrash } from '../api/types';
import { age, count, printable, shorten, size } from '../format';
import { isCleanable, isTrash } from '../models/cleanup';
import { deleteItems, emptyTrash } from './confirm';
import { usePanel } from './context';
import { Busy, Button, Disclosure, Loaded, Notice, Section } from './parts';

const NAMED_TOOLS = 3;

export function CleanupSection(): JSX.Element {
  const { trans, workspace } = usePanel();
  const { cleanup } = workspace;
  const countedAt = cleanup.inventory.value?.caches.counted_at;
  const detail =
    countedAt &&
    !cleanup.isCounting &&
    trans.__('counted %1', age(countedAt, trans));
  const waiting = trans.__('Looking for caches and Trash…');
  return (
    <Section name="cleanup" title={trans.__('Clean up')} detail={detail}>
      <Outcome />
      <Loaded reading={cleanup.inventory} waiting={waiting}>
        {({ caches, trash }) => (
          <>
            {cleanup.isCounting && <Busy>{waiting}</Busy>}
            <SafeCaches />
            <TrashLine trash={trash} />
            {caches.items
              .filter(item => item.risk !== 'safe' && !isTrash(item))
              .map(item => (
                <OtherItem key={item.id} item={item} />
              ))}
            {workspace.info.value?.read_only && (
              <span className="gpuws-quiet">
                {trans.__('Deleting is turned off here: this is read-only.')}
              </span>
            )}
          </>
        )}
      </Loaded>
    </Section>
  );
}

function SafeCaches(): JSX.Element | null {
  const { trans, workspace } = usePanel();
  const { cleanup } = workspace;
  const all = cleanup.items.filter(item => item.risk === 'safe');
  const going = cleanup.oneClick;
  if (!all.length) {
    return cleanup.isCounting ? null : (
      <span className="gpuws-quiet">{trans.__('No caches to free.')}</span>
    );
  }
  const ids = going.map(item => item.id);
  const bytes = going.reduce((sum, item) => sum + item.freeable_bytes, 0);
  const tools = [...new Set(going.map(item => item.tool))];
  const named = tools.slice(0, NAMED_TOOLS).join(', ');
  const others = tools.length - NAMED_TOOLS;
  const summary = going.length
    ? trans.__(
        '%1. Made again when needed.',
        others > 0 ? trans.__('%1 and %2 more', named, others) : named
      )
    : trans._n('%1 cache is kept.', '%1 caches are kept.', all.length);
  return (
    <>
      {going.length > 0 && (
        <Button
          kind="primary"
          disabled={!workspace.canDelete}
          onClick={() => cleanup.clean(ids, false)}
        >
          {trans.__('Free up to %1 of caches', size(bytes))}
        </Button>
      )}
      <Disclosure summary={<span className="gpuws-quiet">{summary}</span>}>
        {all.map(item => (
          <div key={item.id}>
            <div className="gpuws-line" title={item.note}>
              <span>{printable(item.title)}</span>
              <span className="gpuws-figure">{size(item.bytes)}</span>
            </div>
            <Remarks item={item} />
          </div>
        ))}
      </Disclosure>
    </>
  );
}

function Remarks(props: { item: ICacheItem }): JSX.Element {
  const { trans, workspace } = usePanel();
  const { item } = props;
  const short = (text: string) => shorten(text, workspace.home);
  const [first] = item.kept;
  return (
    <div className="gpuws-small gpuws-quiet">
      <div>{short(item.path)}</div>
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

function TrashLine(props: { trash: ITrash }): JSX.Element | null {
  const context = usePanel();
  const { trans, workspace } = context;
  const { trash } = props;
  const cans = workspace.cleanup.items.filter(isTrash);
  if (!cans.length) {
    return trash.complete ? (
      <span className="gpuws-quiet">{trans.__('The Trash is empty.')}</span>
    ) : null;
  }
  const items = trash.item_count;
  return (
    <Disclosure
      summary={
        <>
          {trans.__('Trash')}{' '}
          <span className="gpuws-note">
            {trans._n('%2 item', '%2 items', items, count(items))} ·{' '}
            {size(trash.bytes)}
          </span>
        </>
      }
      aside={
        <Button
          disabled={!workspace.canDelete || !items}
          onClick={() => emptyTrash(context, trash)}
        >
          {trans.__('Empty…')}
        </Button>
      }
    >
      <div className="gpuws-small">{cans[0]?.note}</div>
      {cans.map(can => (
        <Remarks key={can.id} item={can} />
      ))}
    </Disclosure>
  );
}

function OtherItem(props: { item: ICacheItem }): JSX.Element {
  const context = usePanel();
  const { trans, workspace } = context;
  const { item } = props;
  return (
    <Disclosure
      summary={
        <>
          {printable(item.title)}{' '}
          <span className="gpuws-note">{size(item.bytes)}</span>
        </>
      }
      aside={
        isCleanable(item) && (
          <Button
            disabled={!workspace.canDelete}
            onClick={() => deleteItems(context, [item])}
          >
            {trans.__('Delete…')}
          </Button>
        )
      }
    >
      <div className="gpuws-small">{item.note}</div>
      <Remarks item={item} />
    </Disclosure>
  );
}

function Outcome(): JSX.Element | null {
  const { trans, workspace } = usePanel();
  const { cleanup } = workspace;
  const { job, failure } = cleanup;
  if (failure) {
    return <Notice tone="error">{failure}</Notice>;
  }
  if (!job?.result) {
    return cleanup.isWorking ? (
      <Busy onCancel={() => cleanup.cancel()}>
        {trans.__('Deleting: %1 freed', size(job?.progress?.freed_bytes ?? 0))}
      </Busy>
    ) : null;
  }
  const { freed_bytes: freed, items } = job.result;
  const didAny = items.some(({ status }) => /cleaned|partial/.test(status));
  return (
    <div className="gpuws-outcome" role="status">
      {didAny ? (
        <strong className="gpuws-freed">
          <checkIcon.react tag="span" />
          {trans.__('Freed %1', size(freed))}
        </strong>
      ) : (
        <strong>{trans.__('Nothing was freed.')}</strong>
      )}
      {items.map(
        ({ id, title, reason }) =>
          reason && (
            <div key={id} className="gpuws-small gpuws-quiet">
              {printable(title ?? trans.__('An item'))}:{' '}
              {shorten(reason, workspace.home)}.
            </div>
          )
      )}
    </div>
  );
}
