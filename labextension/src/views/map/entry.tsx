import React from 'react';

import { printable } from '../../format';
import { Kind } from '../../models/kinds';
import { Actions } from '../actions';

/** One line of a list beside the map. */
export function Entry(props: {
  path: string;
  name: string;
  kind: Kind;
  note?: string | null;
  figure: string;
  hasActions?: boolean;
  onOpen?: () => unknown;
}): JSX.Element {
  const name = printable(props.name);
  const Row = props.onOpen ? 'button' : 'div';
  const cut = name.lastIndexOf('/', name.length - 2) + 1;
  return (
    <div className="gpuws-entry" role="listitem">
      <Row
        className="gpuws-row"
        title={[name, props.note].filter(Boolean).join('\n')}
        onClick={() => void props.onOpen?.()}
      >
        <span className={`gpuws-swatch gpuws-fill-${props.kind}`} />
        <span className="gpuws-row-label">
          <span className="gpuws-row-name">{name.slice(cut)}</span>
          <span className="gpuws-note">
            {[props.note, name.slice(0, cut)].filter(Boolean).join(' · ')}
          </span>
        </span>
        <span className="gpuws-figure">{props.figure}</span>
      </Row>
      {props.hasActions !== false && <Actions path={props.path} />}
    </div>
  );
}
