import React, { ReactNode } from 'react';

import { ICacheItem, ICaches, ITrash } from '../api/types';
import { age, isWithin, items, joinPath, shorten, size } from '../format';
import { choose } from './chooser';
import { emptyTrash } from './confirm';
import { usePanel } from './context';
import { HeldFiles, History, Items } from './items';
import { Outcome } from './outcome';
import { Busy, Button, Disclosure, Loaded, Notice, Section } from './parts';
import { Saving } from './server';
import { showTrash } from './trash';

const NAMED_TOOLS = 3;

export function CleanupSection(): JSX.Element {
  const { trans, workspace } = usePanel();
  const { cleanup } = workspace;
  const caches = cleanup.caches.value;
  const detail =
    caches?.complete && trans.__('counted %1', age(caches.counted_at, trans));
  const waiting = trans.__('Looking for caches…');
  return (
    <Section name="cleanup" title={trans.__('Clean up')} detail={detail}>
      <Outcome />
      <Loaded reading={cleanup.caches} waiting={waiting}>
        {caches => <SafeCaches caches={caches} />}
      </Loaded>
      {!cleanup.caches.error && (
        <Loaded
          reading={cleanup.trash}
          waiting={trans.__('Counting the Trash…')}
        >
          {trash => <TrashLine trash={trash} />}
        </Loaded>
      )}
      {caches && <TheRest caches={caches} />}
      <History history={cleanup.history.value} />
      {caches?.complete === false && <Busy>{waiting}</Busy>}
      {workspace.info.value?.read_only && (
        <span className="gpuws-quiet">
          {trans.__('Deleting is turned off here: this is read-only.')}
        </span>
      )}
    </Section>
  );
}

function SafeCaches(props: { caches: ICaches }): JSX.Element | null {
  const { trans, workspace } = usePanel();
  const { cleanup } = workspace;
  const all = props.caches.items.filter(item => item.risk === 'safe');
  const going = cleanup.oneClick;
  if (!all.length) {
    return props.caches.complete ? (
      <span className="gpuws-quiet">{trans.__('No caches to free.')}</span>
    ) : null;
  }
  const ids = going.map(item => item.id);
  const bytes = going.reduce((sum, item) => sum + item.freeable_bytes, 0);
  const tools = [...new Set(going.map(item => item.tool))];
  const named = tools.slice(0, NAMED_TOOLS).join(', ');
  const others = tools.length - NAMED_TOOLS;
  const kept = all.length - going.length;
  const summary = [
    going.length &&
      trans.__(
        '%1. Made again when needed.',
        others > 0 ? trans.__('%1 and %2 more', named, others) : named
      ),
    kept && trans._n('%1 cache is kept.', '%1 caches are kept.', kept)
  ];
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
      <Saving bytes={bytes} />
      <Disclosure
        summary={
          <span className="gpuws-quiet">
            {summary.filter(Boolean).join(' ')}
          </span>
        }
      >
        <Items items={all} />
      </Disclosure>
    </>
  );
}

function TrashLine(props: { trash: ITrash }): JSX.Element {
  const context = usePanel();
  const { trans, workspace } = context;
  const { trash } = props;
  if (trash.item_count) {
    return (
      <div className="gpuws-line">
        <Summary count={trash.item_count} bytes={trash.bytes}>
          <Button kind="link" onClick={() => showTrash(context)}>
            {trans.__('Trash')}
          </Button>
        </Summary>
        <Button
          disabled={!workspace.canDelete}
          onClick={() => emptyTrash(context, trash)}
        >
          {trans.__('Empty…')}
        </Button>
      </div>
    );
  }
  const [problem] = trash.problems;
  if (problem) {
    return (
      <Notice tone="warning">
        {shorten(`${problem.path}: ${problem.reason}.`, workspace.home)}
      </Notice>
    );
  }
  return trash.complete ? (
    <span className="gpuws-quiet">{trans.__('The Trash is empty.')}</span>
  ) : (
    <Busy>{trans.__('Counting the Trash…')}</Busy>
  );
}

function TheRest(props: { caches: ICaches }): JSX.Element {
  const { trans, workspace } = usePanel();
  const all = props.caches.items;
  const models = all.filter(item => item.group === 'model');
  const others = all.filter(
    item => item.risk !== 'safe' && !['trash', 'model'].includes(item.group)
  );
  const isLocal = (item: ICacheItem) =>
    isWithin(item.path, joinPath(workspace.home, '.local'));
  return (
    <>
      <Choice title={trans.__('Models and data sets')} items={models} />
      <Choice
        title={trans.__('More to delete')}
        items={others.filter(item => item.risk !== 'keep')}
      />
      <HeldFiles files={props.caches.held} />
      <Explained
        title={trans.__('Inside ~/.local')}
        items={all.filter(isLocal)}
      />
      <Explained
        title={trans.__('Never cleaned')}
        items={others.filter(item => item.risk === 'keep' && !isLocal(item))}
      />
    </>
  );
}

function Choice(props: {
  title: string;
  items: ICacheItem[];
}): JSX.Element | null {
  const context = usePanel();
  const { title, items } = props;
  const bytes = items.reduce((sum, item) => sum + (item.bytes ?? 0), 0);
  return items.length ? (
    <div className="gpuws-line" role="group" aria-label={title}>
      <Summary count={items.length} bytes={bytes}>
        {title}
      </Summary>
      <Button onClick={() => choose(context, title, items)}>
        {context.trans.__('Choose…')}
      </Button>
    </div>
  ) : null;
}

function Explained(props: {
  title: string;
  items: ICacheItem[];
}): JSX.Element | null {
  return props.items.length ? (
    <Disclosure summary={props.title}>
      <Items items={props.items} />
    </Disclosure>
  ) : null;
}

function Summary(props: {
  count: number;
  bytes: number | null;
  children: ReactNode;
}): JSX.Element {
  const { trans } = usePanel();
  return (
    <span className="gpuws-summary">
      {props.children}{' '}
      <span className="gpuws-note">
        {items(props.count, trans)} · {size(props.bytes)}
      </span>
    </span>
  );
}
