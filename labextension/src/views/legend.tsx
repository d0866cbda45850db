import { TranslationBundle } from '@jupyterlab/translation';
import React from 'react';

import { Kind } from '../models/kinds';

export function kindNames(trans: TranslationBundle): Record<Kind, string> {
  return {
    trash: trans.__('Trash'),
    caches: trans.__('Caches'),
    models: trans.__('Models'),
    environments: trans.__('Environments'),
    own: trans.__('Your files')
  };
}

export function Swatch(props: {
  kind: string;
  name: string;
  title?: string;
}): JSX.Element {
  return (
    <span title={props.title}>
      <span className={`gpuws-swatch gpuws-fill-${props.kind}`} />
      {props.name}
    </span>
  );
}
