import { Client } from '../api/client';
import { IAllowance } from '../api/types';
import { Attention } from './attention';
import { IJupyter } from './jupyter';
import { Reading } from './reading';

export const JOB_WARNING_SECONDS = 600;

const POLL_MS = 30_000;
const TICK_MS = 15_000;
const GIB = 2 ** 30;

/** What the server costs, how idle its GPUs are, and how long it may run. */
export class Allowance extends Reading<IAllowance> {
  private readAt = 0;
  private toldOfUserAt = Date.now();

  constructor(
    private readonly client: Client,
    jupyter: IJupyter,
    attention: Attention,
    onChange: () => void
  ) {
    super(async () => {
      const allowance = await client.allowance();
      this.readAt = Date.now();
      return allowance;
    }, onChange);
    const poll = attention.poll(POLL_MS, async () => {
      await this.tellOfUser(attention.touchedAt);
      await this.refresh();
      return !this.error;
    });
    void poll.start();
    // Polling rests in a tab that nobody touches, and a warning must still reach it.
    jupyter.idleActionChanged.connect(() => void this.refresh());
    setInterval(() => this.value?.job && onChange(), TICK_MS);
  }

  /** Counted down here, so that it needs no request and no agreement of clocks. */
  get jobSecondsLeft(): number | null {
    const endsAt = this.value?.job?.ends_at;
    return this.value && endsAt
      ? this.countDown(endsAt - this.value.now)
      : null;
  }

  get actionSecondsLeft(): number | null {
    const seconds = this.value?.idle.action_in_seconds ?? null;
    return seconds === null ? null : this.countDown(seconds);
  }

  monthlyCostOf(bytes: number): number | null {
    const price = this.value?.cost.storage_monthly_price ?? null;
    return price === null ? null : (price * bytes) / GIB;
  }

  async snooze(minutes: number): Promise<void> {
    await this.client.snooze(minutes);
    await this.refresh();
  }

  private countDown(seconds: number): number {
    return Math.max(seconds - (Date.now() - this.readAt) / 1000, 0);
  }

  /** Reading and typing send no request, so the server cannot see them. */
  private async tellOfUser(touchedAt: number): Promise<void> {
    if (this.value?.idle.action && touchedAt > this.toldOfUserAt) {
      this.toldOfUserAt = Date.now();
      await this.client.snooze(0).catch(() => undefined);
    }
  }
}
