import { refreshIcon } from '@jupyterlab/ui-components';
import React from 'react';

import { IDisk } from '../api/types';
import { age, count, shorten, size } from '../format';
import { Storage } from '../models/storage';
import { usePanel } from './context';
import {
  Busy,
  Button,
  Disclosure,
  IconButton,
  Loaded,
  Notice,
  Section
} from './parts';
import { Tree } from './tree';
import { Volume } from './volume';

export function StorageSection(): JSX.Element {
  const { trans, workspace, jupyter } = usePanel();
  const { storage } = workspace;
  return (
    <Section name="storage" title={trans.__('Storage')} detail={<ScanAge />}>
      <RootChoice />
      {storage ? (
        <Loaded reading={storage.top} waiting={trans.__('Starting the scan…')}>
          {disk => (
            <>
              <Volume disk={disk} />
              <ScanState storage={storage} disk={disk} />
              <Tree storage={storage} folder={storage.top} depth={0} />
              <LeftOut disk={disk} />
              <div>
                <Button
                  kind="link"
                  onClick={() => jupyter.run('gpuws:show-map')}
                >
                  {trans.__('Map, largest files and growth')}
                </Button>
              </div>
            </>
          )}
        </Loaded>
      ) : (
        <NoRoots />
      )}
    </Section>
  );
}

export function NoRoots(): JSX.Element {
  const { trans } = usePanel();
  return (
    <span className="gpuws-quiet">
      {trans.__('No folder may be shown here: the roots setting is empty.')}
    </span>
  );
}

export function ScanAge(): JSX.Element | null {
  const { trans, workspace } = usePanel();
  const disk = workspace.storage?.top.value;
  if (!disk || workspace.storage?.isScanning) {
    return null;
  }
  return (
    <>
      {trans.__('scanned %1', age(disk.scanned_at, trans))}
      <IconButton
        icon={refreshIcon}
        label={trans.__('Scan again')}
        onClick={() => workspace.rescan('quick')}
      />
    </>
  );
}

export function RootChoice(): JSX.Element | null {
  const { trans, workspace } = usePanel();
  const roots = workspace.info.value?.roots ?? [];
  if (roots.length < 2) {
    return null;
  }
  return (
    <select
      className="gpuws-select"
      aria-label={trans.__('Folder to show')}
      value={roots.indexOf(workspace.storage?.root ?? '')}
      onChange={event => workspace.selectRoot(roots[+event.target.value] ?? '')}
    >
      {roots.map((root, index) => (
        <option key={root} value={index}>
          {root === workspace.home
            ? trans.__('Your home')
            : shorten(root, workspace.home)}
        </option>
      ))}
    </select>
  );
}

export function ScanState(props: {
  storage: Storage;
  disk: IDisk;
}): JSX.Element | null {
  const { trans, workspace } = usePanel();
  const { storage, disk } = props;
  if (storage.isScanning) {
    const { bytes, files } = disk.scan?.progress ?? { bytes: 0, files: 0 };
    return (
      <Busy onCancel={() => storage.cancel()}>
        {trans.__('Scanning: %1, %2 files', size(bytes), count(files))}
      </Busy>
    );
  }
  if (storage.isCounting) {
    return <Busy>{trans.__('Updating…')}</Busy>;
  }
  if (disk.scan?.message) {
    return <Notice tone="error">{disk.scan.message}</Notice>;
  }
  if (disk.complete && disk.approximate) {
    return (
      <span className="gpuws-quiet gpuws-small">
        {trans.__('Approximate: a quick refresh can miss a file that grew.')}{' '}
        <Button kind="link" onClick={() => workspace.rescan('whole')}>
          {trans.__('Scan everything')}
        </Button>
      </span>
    );
  }
  return disk.complete ? null : (
    <Notice tone="warning">
      {trans.__('The scan was stopped: these figures are too low.')}
    </Notice>
  );
}

function LeftOut(props: { disk: IDisk }): JSX.Element | null {
  const { trans, workspace } = usePanel();
  const { mounts, problems, problem_count } = props.disk;
  const total = mounts.length + problem_count;
  if (!total) {
    return null;
  }
  const reason = trans.__('another filesystem');
  const places = [...mounts.map(path => ({ path, reason })), ...problems];
  return (
    <Disclosure
      summary={
        <span className="gpuws-quiet">
          {trans._n(
            '%2 place was not counted',
            '%2 places were not counted',
            total,
            count(total)
          )}
        </span>
      }
    >
      {places.map(({ path, reason }, index) => (
        <div key={index} className="gpuws-small">
          {shorten(path, workspace.home)}{' '}
          <span className="gpuws-quiet">{reason}</span>
        </div>
      ))}
    </Disclosure>
  );
}
