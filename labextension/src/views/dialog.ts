import { Dialog } from '@jupyterlab/apputils';

/** One whose body has controls of its own. */
export class FormDialog extends Dialog<unknown> {
  /** A plain dialog takes Enter and the arrows for its own buttons. */
  override handleEvent(event: Event): void {
    const isOurs =
      event instanceof KeyboardEvent &&
      !['Escape', 'Tab'].includes(event.key) &&
      (event.target as HTMLElement).closest('.gpuws-dialog');
    if (!isOurs) {
      super.handleEvent(event);
    }
  }
}
