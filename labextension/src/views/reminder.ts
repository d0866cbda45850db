import { Notification } from '@jupyterlab/apputils';
import { Debouncer } from '@lumino/polling';

import { size } from '../format';
import { IContext } from './context';

const LARGE_BYTES = 50 * 1024 * 1024;
const QUIET_MS = 1000;
const SHOWN_MS = 15_000;
// The Trash records whole seconds, and a delete may take a while before we hear of it.
const SLACK_SECONDS = 5;

/** After a large delete in the file browser, says once that it still takes space. */
export class TrashReminder {
  private readonly debouncer = new Debouncer(() => this.remind(), QUIET_MS);
  private firstDeleteAt: number | null = null;
  private remindedOf = '';
  private notification: string | null = null;

  constructor(
    private readonly context: IContext,
    private readonly showTrash: () => void
  ) {}

  noteDelete(): void {
    this.firstDeleteAt ??= Date.now();
    // Losing a reminder does no harm, and the panel says what is wrong.
    this.debouncer.invoke().catch(() => undefined);
  }

  private async remind(): Promise<void> {
    const { trans, workspace } = this.context;
    const seconds =
      (Date.now() - (this.firstDeleteAt ?? Date.now())) / 1000 + SLACK_SECONDS;
    this.firstDeleteAt = null;
    const days = +(seconds / 86_400).toFixed(6);
    const { bytes, largest } = await workspace.cleanup.listTrash({
      limit: 0,
      newer_than: days
    });
    if (
      (bytes ?? 0) < LARGE_BYTES ||
      !largest ||
      largest.id === this.remindedOf
    ) {
      return;
    }
    this.remindedOf = largest.id;
    if (this.notification) {
      Notification.dismiss(this.notification);
    }
    this.notification = Notification.info(
      trans.__('What you deleted still takes %1, in the Trash.', size(bytes)),
      {
        autoClose: SHOWN_MS,
        actions: [
          { label: trans.__('Show the Trash'), callback: this.showTrash }
        ]
      }
    );
  }
}
