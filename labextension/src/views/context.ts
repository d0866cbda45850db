import { TranslationBundle } from '@jupyterlab/translation';
import { createContext, useContext } from 'react';

import { Workspace } from '../models/workspace';

export interface IContext {
  workspace: Workspace;
  trans: TranslationBundle;
  /** Shows a path, relative to the server's root folder, in the file browser. */
  reveal: (path: string) => void;
}

export const Context = createContext<IContext | null>(null);

export function usePanel(): IContext {
  const context = useContext(Context);
  if (!context) {
    throw new Error('A GPU Workspace view was drawn outside its panel.');
  }
  return context;
}
