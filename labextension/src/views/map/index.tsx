// The storage map, in the main area.

import React, { useEffect, useMemo, useState } from 'react';

import { below, count, joinPath, printable, shorten, size } from '../../format';
import { Kinds } from '../../models/kinds';
import { Place } from '../../models/place';
import { Storage } from '../../models/storage';
import { Actions } from '../actions';
import { IContext, usePanel } from '../context';
import { kindNames, Swatch } from '../legend';
import { Outcome } from '../outcome';
import { cardIcon } from '../panel';
import { Button, Connected, Loaded } from '../parts';
import { NoRoots, RootChoice, ScanAge, ScanState } from '../storage';
import { ViewWidget } from '../widget';
import { Lists } from './lists';
import { Treemap } from './treemap';

export function createMap(context: IContext): ViewWidget {
  const { trans, workspace } = context;
  const widget = new ViewWidget(context, StorageMap, isVisible =>
    workspace.setVisible('map', isVisible)
  );
  widget.id = 'gpuws-map';
  widget.title.label = trans.__('Storage');
  widget.title.icon = cardIcon;
  widget.title.closable = true;
  widget.addClass('gpuws-panel');
  widget.disposed.connect(() => workspace.storage?.closeMap());
  return widget;
}

function StorageMap(): JSX.Element {
  const { storage, info } = usePanel().workspace;
  const place = storage?.place;
  useEffect(() => {
    if (storage && !storage.place) {
      void storage.zoomTo(storage.root);
    }
  }, [storage]);
  return (
    <Connected>
      <div className="gpuws-body gpuws-map">
        {storage && place && <Zoomed storage={storage} place={place} />}
        {!info.value?.roots.length && <NoRoots />}
      </div>
    </Connected>
  );
}

function Zoomed(props: { storage: Storage; place: Place }): JSX.Element {
  const { trans, workspace } = usePanel();
  const { storage, place } = props;
  const [chosen, choose] = useState<{ path: string; bytes: number }>();
  const { caches } = workspace.cleanup;
  const kinds = useMemo(
    () => new Kinds(caches.value?.items ?? [], storage.root),
    [caches.value, storage]
  );
  const { value: node } = place.map;
  const top = useMemo(
    () => (node ? kinds.sort(node, place.path) : undefined),
    [kinds, node, place]
  );
  useEffect(() => choose(undefined), [node]);
  const zoom = (path: string) => void storage.zoomTo(path);
  const disk = storage.top.value;
  return (
    <>
      <div className="gpuws-line">
        <Breadcrumbs root={storage.root} place={place} onZoom={zoom} />
        <span className="gpuws-header-detail">
          <RootChoice />
          <ScanAge />
        </span>
      </div>
      {disk && <ScanState storage={storage} disk={disk} />}
      <Outcome />
      <div className="gpuws-map-halves">
        <div className="gpuws-map-picture">
          <Loaded reading={place.map} waiting={trans.__('Drawing…')}>
            {({ files }) =>
              top?.children.length ? (
                <Treemap
                  top={top}
                  selected={chosen?.path ?? null}
                  onZoom={zoom}
                  onSelect={choose}
                />
              ) : (
                <NothingToDraw files={files} />
              )
            }
          </Loaded>
          <div className="gpuws-map-caption">
            {chosen ? (
              <>
                <span className="gpuws-ellipsis">
                  {printable(below(chosen.path, place.path))}
                </span>
                <span className="gpuws-figure">{size(chosen.bytes)}</span>
                <Actions path={chosen.path} />
              </>
            ) : (
              <div className="gpuws-legend">
                {Object.entries(kindNames(trans)).map(([kind, name]) => (
                  <Swatch key={kind} kind={kind} name={name} />
                ))}
              </div>
            )}
          </div>
        </div>
        <Lists
          place={place}
          kindOf={path => kinds.of(path, top)}
          onZoom={zoom}
        />
      </div>
    </>
  );
}

function NothingToDraw({ files }: { files: number | null }): JSX.Element {
  const { trans } = usePanel();
  const scanned = files
    ? trans.__('No file here is large enough to draw.')
    : trans.__('The scan found no files here.');
  return (
    <div className="gpuws-map-blank gpuws-quiet">
      {files === null
        ? trans.__('This folder has not been scanned yet.')
        : scanned}
    </div>
  );
}

function Breadcrumbs(props: {
  root: string;
  place: Place;
  onZoom: (path: string) => void;
}): JSX.Element {
  const { trans, workspace } = usePanel();
  const { root, place } = props;
  const names = below(place.path, root).split('/').filter(Boolean);
  const labels = [
    root === workspace.home ? trans.__('Home') : shorten(root, workspace.home),
    ...names.map(printable)
  ];
  const pathAt = (depth: number) =>
    names.slice(0, depth).reduce(joinPath, root);
  const top = place.map.value;
  const files = top?.files ?? null;
  return (
    <nav className="gpuws-map-caption" aria-label={trans.__('Breadcrumbs')}>
      {labels.slice(0, -1).map((label, depth) => (
        <span key={depth}>
          <Button kind="link" onClick={() => props.onZoom(pathAt(depth))}>
            {label}
          </Button>{' '}
          /
        </span>
      ))}
      <strong>{labels.at(-1)}</strong>
      {top && files !== null && (
        <span className="gpuws-quiet">
          {size(top.bytes)} ·{' '}
          {trans._n('%2 file', '%2 files', files, count(files))}
        </span>
      )}
      {names.length > 0 && <Actions path={place.path} />}
    </nav>
  );
}
