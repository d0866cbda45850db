import React from 'react';

import { IComponent } from '../api/types';
import { printable, shorten, UNKNOWN } from '../format';
import { usePanel } from './context';
import { Loaded, Notice, Section } from './parts';

export function EnvironmentSection(): JSX.Element {
  const { trans, workspace } = usePanel();
  return (
    <Section
      name="environment"
      title={trans.__('Environment')}
      detail={trans.__('of the server')}
    >
      <Loaded
        reading={workspace.versions}
        waiting={trans.__('Reading versions…')}
      >
        {({ python, executable, components, problems }) => {
          const missing = components.filter(({ source }) => !source);
          return (
            <>
              <div>
                <Version
                  name="Python"
                  version={python}
                  path={executable}
                  source={null}
                />
                {components.map(
                  (each, index) =>
                    each.source && <Version key={index} {...each} />
                )}
              </div>
              {problems.map(problem => (
                <Notice key={problem} tone="warning">
                  {shorten(problem, workspace.home)}
                </Notice>
              ))}
              <div className="gpuws-quiet gpuws-small">
                {missing.length > 0 && (
                  <div>
                    {trans.__(
                      'Not found: %1.',
                      missing.map(({ name }) => name).join(', ')
                    )}
                  </div>
                )}
                {trans.__('For a notebook’s own, run %1 in it.', '%gpuinfo')}
              </div>
            </>
          );
        }}
      </Loaded>
    </Section>
  );
}

function Version(props: IComponent): JSX.Element {
  const { workspace } = usePanel();
  return (
    <div
      className="gpuws-line"
      title={props.path ? shorten(props.path, workspace.home) : undefined}
    >
      <span>
        {props.name} <span className="gpuws-note">{props.source}</span>
      </span>
      <span className="gpuws-figure">
        {printable(props.version ?? UNKNOWN)}
      </span>
    </div>
  );
}
