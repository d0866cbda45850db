import { Poll } from '@lumino/polling';

const LONGEST_BACKOFF_MS = 60_000;
const AWAY_AFTER_MS = 5 * 60_000;

/**
 * Runs polls only while somebody may be looking. A Hub's proxy counts every request as activity,
 * so a tab that was left open would otherwise keep a paid server alive.
 */
export class Attention {
  touchedAt = Date.now();
  private readonly polls = new Set<Poll>();

  constructor(private readonly isAnyKernelBusy: () => boolean) {
    for (const type of ['pointermove', 'pointerdown', 'keydown', 'wheel']) {
      document.addEventListener(type, () => this.touch(), {
        capture: true,
        passive: true
      });
    }
    document.addEventListener('visibilitychange', () => this.touch(true));
  }

  get isAway(): boolean {
    const isUntouched = Date.now() - this.touchedAt > AWAY_AFTER_MS;
    return document.hidden || (isUntouched && !this.isAnyKernelBusy());
  }

  /** `step` says whether it succeeded. After a failure the poll backs off. */
  poll(interval: number, step: (poll: Poll) => Promise<boolean>): Poll {
    const poll: Poll = new Poll({
      auto: false,
      factory: async () => {
        if (!(await step(poll))) {
          throw new Error('Backing off');
        }
      },
      frequency: { interval, backoff: true, max: LONGEST_BACKOFF_MS },
      standby: () => this.isAway
    });
    this.polls.add(poll);
    return poll;
  }

  dispose(): void {
    this.polls.forEach(poll => poll.dispose());
  }

  private touch(wasAway = this.isAway): void {
    this.touchedAt = Date.now();
    for (const poll of wasAway ? this.polls : []) {
      if (poll.state.phase === 'standby') {
        void poll.refresh();
      }
    }
  }
}

export function setPace(poll: Poll, interval: number): void {
  const max = Math.max(interval, LONGEST_BACKOFF_MS);
  poll.frequency = { ...poll.frequency, interval, max };
}
