import { Notification } from '@jupyterlab/apputils';
import { PageConfig } from '@jupyterlab/coreutils';

import { IDiskLimit } from '../api/types';
import { worstPercent } from '../format';
import { IContext } from './context';
import { limitTitle } from './limit';

const LEVELS = [98, 90];
/** A level is said again only after usage was this far below it, or after a day. */
const SLACK_PERCENT = 5;
const REMEMBERED_MS = 24 * 3600 * 1000;

interface ISaid {
  version: 1;
  level: number;
  at: number;
}

/** One notification at 90% and one at 98%, however many tabs are open. */
export class LimitAlerts {
  private readonly key = `gpuws-limit-alert:${PageConfig.getBaseUrl()}`;
  private seen: IDiskLimit | null = null;
  private said: ISaid | null = null;
  private notification: string | null = null;

  constructor(private readonly context: IContext) {
    context.workspace.changed.connect(() => this.check());
  }

  private check(): void {
    const { trans, workspace, jupyter } = this.context;
    const limit = workspace.limit.value;
    const percent = limit && worstPercent(limit);
    if (limit === this.seen || !limit || percent === null) {
      return;
    }
    this.seen = limit;
    const level = LEVELS.find(each => percent >= each) ?? 0;
    const last = this.lastLevel();
    if (level <= last && percent >= last - SLACK_PERCENT) {
      return;
    }
    if (this.notification) {
      Notification.dismiss(this.notification);
    }
    this.remember(level);
    if (level > last) {
      const title = limitTitle(limit, trans);
      const message =
        percent === limit.bytes_percent
          ? trans.__('%1: %2% of the space is used.', title, percent)
          : trans.__(
              '%1: %2% of the files that it allows are used.',
              title,
              percent
            );
      this.notification = Notification.emit(
        message,
        level === LEVELS[0] ? 'error' : 'warning',
        {
          autoClose: false,
          actions: [
            {
              label: trans.__('Free some space'),
              callback: () => jupyter.run('gpuws:open')
            }
          ]
        }
      );
    }
  }

  private lastLevel(): number {
    let said = this.said;
    try {
      said =
        (JSON.parse(
          localStorage.getItem(this.key) ?? 'null'
        ) as ISaid | null) ?? said;
    } catch {
      // A browser that keeps nothing says it once for each tab.
    }
    return said?.version === 1 && Date.now() - said.at < REMEMBERED_MS
      ? said.level
      : 0;
  }

  private remember(level: number): void {
    this.said = { version: 1, level, at: Date.now() };
    try {
      localStorage.setItem(this.key, JSON.stringify(this.said));
    } catch {
      // As above.
    }
  }
}
