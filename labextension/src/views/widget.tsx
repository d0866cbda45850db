import { ReactWidget } from '@jupyterlab/ui-components';
import { Message } from '@lumino/messaging';
import React, { FunctionComponent } from 'react';

import { Context, IContext } from './context';

/** Draws a view whenever the workspace changes, and says when it can be seen. */
export class ViewWidget extends ReactWidget {
  constructor(
    private readonly context: IContext,
    private readonly View: FunctionComponent,
    private readonly onVisibility: (isVisible: boolean) => void
  ) {
    super();
    context.workspace.changed.connect(() => this.redraw(), this);
  }

  override processMessage(message: Message): void {
    super.processMessage(message);
    if (/^after-(show|hide|attach|detach)$/.test(message.type)) {
      this.onVisibility(this.isVisible);
      this.redraw();
    }
  }

  protected readonly redraw = (): void => {
    if (this.isVisible) {
      this.update();
    }
  };

  protected override onActivateRequest(): void {
    this.node.focus();
  }

  protected override onCloseRequest(message: Message): void {
    super.onCloseRequest(message);
    if (this.title.closable) {
      this.dispose();
    }
  }

  protected override render(): JSX.Element {
    // A new object each time, so that every view draws the model as it now is.
    return (
      <Context.Provider value={{ ...this.context }}>
        <this.View />
      </Context.Provider>
    );
  }
}
