import { refreshIcon } from '@jupyterlab/ui-components';
import React from 'react';

import { IComponent, IVersions } from '../api/types';
import { printable, shorten, UNKNOWN } from '../format';
import { usePanel } from './context';
import { Findings } from './findings';
import {
  Busy,
  Button,
  Disclosure,
  IconButton,
  Loaded,
  Notice,
  Section
} from './parts';

export function EnvironmentSection(): JSX.Element {
  const { trans, workspace, jupyter } = usePanel();
  const { environment } = workspace;
  const { diagnosis, deepCheck, deepFailure, kernel } = environment;
  const faults =
    diagnosis?.findings.filter(each => each.severity !== 'info') ?? [];
  const errors = faults.filter(each => each.severity === 'error').length;
  const detail = (
    <>
      {faults.length > 0 && (
        <span className={errors ? 'gpuws-mod-alarm' : ''}>
          {errors
            ? trans._n('%1 error', '%1 errors', errors)
            : trans._n('%1 warning', '%1 warnings', faults.length)}
        </span>
      )}
      <IconButton
        icon={refreshIcon}
        label={trans.__('Look again')}
        onClick={() => environment.lookAgain()}
      />
    </>
  );
  return (
    <Section name="environment" title={trans.__('Environment')} detail={detail}>
      <span className="gpuws-quiet">
        {kernel
          ? trans.__('Of %1', printable(kernel.name))
          : trans.__('Of the server. Open a notebook to see its own.')}
      </span>
      <Loaded
        reading={environment.examination}
        waiting={trans.__('Reading versions…')}
      >
        {examination =>
          'refusal' in examination ? (
            <span>{examination.refusal}</span>
          ) : (
            <>
              {!faults.length && !diagnosis?.problems.length && (
                <span>{trans.__('Nothing wrong was found.')}</span>
              )}
              {diagnosis && <Findings diagnosis={diagnosis} />}
              <Versions versions={examination.versions} />
            </>
          )
        }
      </Loaded>
      {deepFailure && <Notice tone="error">{deepFailure}</Notice>}
      {deepCheck?.state === 'running' && (
        <Busy onCancel={() => environment.cancel()}>
          {deepCheck.progress ?? trans.__('Starting the test…')}
        </Busy>
      )}
      <div className="gpuws-buttons">
        <Button onClick={() => jupyter.run('gpuws:explain')}>
          {trans.__('Explain an error…')}
        </Button>
        <Button
          disabled={!diagnosis}
          onClick={() => jupyter.run('gpuws:copy-report')}
        >
          {trans.__('Copy report')}
        </Button>
        <Button
          disabled={!diagnosis || deepCheck?.state === 'running'}
          onClick={() => environment.checkDeeply()}
        >
          {trans.__('Run a deep check')}
        </Button>
      </div>
    </Section>
  );
}

function Versions({ versions }: { versions: IVersions }): JSX.Element {
  const { trans, workspace } = usePanel();
  const { python, executable, components, libraries, modules } = versions;
  const missing = components
    .filter(({ source }) => !source)
    .map(({ name }) => name);
  return (
    <>
      <div>
        <Version name="Python" version={python} path={executable} />
        {components.map(
          (each, index) => each.source && <Version key={index} {...each} />
        )}
      </div>
      <div className="gpuws-quiet gpuws-small">
        {missing.length > 0 && (
          <div>{trans.__('Not found: %1.', missing.join(', '))}</div>
        )}
        {modules.length > 0 && (
          <div>{trans.__('Modules: %1.', printable(modules.join(', ')))}</div>
        )}
      </div>
      <Disclosure summary={trans.__('Where they are')}>
        {[
          { name: 'Python', path: executable, detail: null },
          ...components
        ].map(
          ({ name, path, detail }, index) =>
            path && (
              <div key={index} className="gpuws-small">
                {name}{' '}
                <span className="gpuws-quiet">
                  {shorten(
                    [path, detail].filter(Boolean).join(', '),
                    workspace.home
                  )}
                </span>
              </div>
            )
        )}
      </Disclosure>
      {libraries.length > 0 && (
        <Disclosure
          summary={trans._n(
            '%1 CUDA library is loaded',
            '%1 CUDA libraries are loaded',
            libraries.length
          )}
        >
          {libraries.map(each => (
            <div key={each.path}>
              <Version {...each} />
              <div className="gpuws-note">
                {shorten(each.path, workspace.home)}
              </div>
            </div>
          ))}
        </Disclosure>
      )}
    </>
  );
}

function Version(props: Partial<IComponent>): JSX.Element {
  const { trans, workspace } = usePanel();
  const notes = [props.source, props.loaded && trans.__('loaded')];
  return (
    <div
      className="gpuws-line"
      title={props.path ? shorten(props.path, workspace.home) : undefined}
    >
      <span>
        {props.name}{' '}
        <span className="gpuws-note">{notes.filter(Boolean).join(', ')}</span>
      </span>
      <span className="gpuws-version">
        {printable(props.version ?? UNKNOWN)}
      </span>
    </div>
  );
}
