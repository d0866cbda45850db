// The notifications about idle GPUs, and about a Slurm job that is running out.

import { Notification } from '@jupyterlab/apputils';
import { PathExt } from '@jupyterlab/coreutils';
import { TranslationBundle } from '@jupyterlab/translation';

import { IIdleness } from '../api/types';
import { clock, printable } from '../format';
import { JOB_WARNING_SECONDS } from '../models/allowance';
import { messageOf } from '../models/reading';
import { IContext } from './context';

const SNOOZE_MINUTES = 120;
const NAMED_HOLDERS = 2;

export function idleNews(idle: IIdleness, trans: TranslationBundle): string {
  const names = idle.holders.map(path => printable(PathExt.basename(path)));
  const more = names.length - NAMED_HOLDERS;
  const named = names.slice(0, NAMED_HOLDERS).join(', ');
  const time = clock(-(idle.seconds ?? 0));
  const holders = more > 0 ? trans.__('%1 and %2 more', named, more) : named;
  return names.length
    ? trans.__(
        'The GPUs have been idle since %1. Holding memory: %2.',
        time,
        holders
      )
    : trans.__('The GPUs have been idle since %1.', time);
}

export function idleAction(
  idle: IIdleness,
  seconds: number,
  trans: TranslationBundle
): string {
  const at = clock(seconds);
  return {
    'stop-kernels': trans.__('At %1, kernels that hold GPU memory stop.', at),
    'stop-server': trans.__('At %1, this server stops.', at),
    command: trans.__('At %1, this machine may be shut down.', at)
  }[idle.action ?? 'command'];
}

export async function snooze({ trans, workspace }: IContext): Promise<void> {
  try {
    await workspace.allowance.snooze(SNOOZE_MINUTES);
    Notification.success(trans.__('Nothing will be stopped for 2 hours.'), {
      autoClose: 4000
    });
  } catch (failure) {
    Notification.error(messageOf(failure), { autoClose: false });
  }
}

/** Each is said once while its cause lasts, and withdrawn when that ends. */
export class TimeWarnings {
  private readonly shown = new Map<string, string>();

  constructor(private readonly context: IContext) {
    context.workspace.changed.connect(() => this.check());
  }

  private check(): void {
    const { context } = this;
    const { trans, workspace, jupyter } = context;
    const { value, jobSecondsLeft, actionSecondsLeft } = workspace.allowance;
    if (!value) {
      return;
    }
    const { idle, job } = value;
    const isEnding =
      jobSecondsLeft !== null && jobSecondsLeft <= JOB_WARNING_SECONDS;
    this.keep(
      'job',
      isEnding &&
        trans.__(
          'Slurm job %1 ends at %2. Save your notebooks and checkpoints now.',
          job?.id,
          clock(jobSecondsLeft)
        ),
      trans.__('Save all'),
      () => jupyter.run('docmanager:save-all')
    );
    this.keep(
      'idle',
      idle.too_long && idleNews(idle, trans),
      trans.__('Show'),
      () => jupyter.run('gpuws:open')
    );
    this.keep(
      'action',
      actionSecondsLeft !== null &&
        `${trans.__('Nothing is running.')} ${idleAction(idle, actionSecondsLeft, trans)}`,
      trans.__('Keep running for 2 hours'),
      () => void snooze(context)
    );
  }

  private keep(
    name: string,
    message: string | false,
    label: string,
    callback: () => void
  ): void {
    const id = this.shown.get(name);
    if (message && !id) {
      const options = {
        autoClose: false as const,
        actions: [{ label, callback }]
      };
      this.shown.set(name, Notification.warning(message, options));
    } else if (!message && id) {
      Notification.dismiss(id);
      this.shown.delete(name);
    }
  }
}
