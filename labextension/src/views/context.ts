import { TranslationBundle } from '@jupyterlab/translation';
import { createContext, useContext } from 'react';

import { IJupyter } from '../models/jupyter';
import { Workspace } from '../models/workspace';

export interface IContext {
  workspace: Workspace;
  trans: TranslationBundle;
  jupyter: IJupyter;
}

export const Context = createContext<IContext | null>(null);

export function usePanel(): IContext {
  const context = useContext(Context);
  if (!context) {
    throw new Error('A GPU Workspace view was drawn outside its panel.');
  }
  return context;
}
