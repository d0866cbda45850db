import { Poll } from '@lumino/polling';

import { Client } from '../api/client';
import { IGpu, IGpuStatus, ReleaseRequest } from '../api/types';
import { Attention, setPace } from './attention';
import { IJupyter } from './jupyter';
import { Reading } from './reading';

export const HISTORY_SECONDS = 600;
/** Samples further apart than this are not joined: nobody was looking in between. */
export const GAP_SECONDS = 20;

const WATCHED_MS = 2000;
const GLANCED_MS = 5000;
const WATCHED_WITHOUT_GPU_MS = 30_000;
const GLANCED_WITHOUT_GPU_MS = 300_000;

export interface IPoint {
  at: number;
  percent: number | null;
  bytes: number | null;
}

/** The panel and the charts watch; the status bar only glances. */
type Viewer = 'panel' | 'charts' | 'status';

export class Gpus {
  readonly status: Reading<IGpuStatus>;
  /** The notebook whose view of the GPUs `status` gives, if it is not the server's. */
  seenBy: string | null = null;
  /** The owners that are being stopped. */
  readonly releasing = new Set<string>();

  private readonly viewers = new Set<Viewer>();
  private readonly poll: Poll;
  private history = new Map<string, IPoint[]>();
  private lastSampleAt = -Infinity;

  constructor(
    private readonly client: Client,
    private readonly jupyter: IJupyter,
    attention: Attention,
    private readonly onChange: () => void
  ) {
    this.status = new Reading(() => this.sample(), onChange);
    this.poll = attention.poll(GLANCED_MS, () => this.step());
  }

  get hasNone(): boolean {
    const state = this.status.value?.state;
    return state === 'no-driver' || state === 'no-device';
  }

  pointsOf(gpu: IGpu): IPoint[] {
    return this.history.get(keyOf(gpu)) ?? [];
  }

  setViewing(viewer: Viewer, isViewing: boolean): void {
    if (isViewing && !this.viewers.has(viewer)) {
      this.viewers.add(viewer);
      void this.poll.refresh();
    } else if (
      !isViewing &&
      this.viewers.delete(viewer) &&
      !this.viewers.size
    ) {
      void this.poll.stop();
    }
  }

  async release(owner: string, request: ReleaseRequest): Promise<void> {
    this.releasing.add(owner);
    this.onChange();
    try {
      const isDone =
        request.action === 'restart' &&
        (await this.jupyter.restartIfOpen(request.kernel_id));
      if (!isDone) {
        await this.client.release(request);
      }
      await this.jupyter.refreshKernels();
    } finally {
      this.releasing.delete(owner);
      await this.status.refresh();
    }
  }

  private async step(): Promise<boolean> {
    await this.status.refresh();
    const isWatched = this.viewers.has('panel') || this.viewers.has('charts');
    const [watched, glanced] = this.hasNone
      ? [WATCHED_WITHOUT_GPU_MS, GLANCED_WITHOUT_GPU_MS]
      : [WATCHED_MS, GLANCED_MS];
    setPace(this.poll, isWatched ? watched : glanced);
    return !this.status.error;
  }

  private async sample(): Promise<IGpuStatus> {
    const kernel = this.jupyter.frontKernel();
    const status = await this.client.gpus(kernel?.id);
    if (status.gpus.length) {
      await this.remember(status);
    }
    this.seenBy = kernel?.name ?? null;
    return status;
  }

  private async remember({ gpus, sampled_at: at }: IGpuStatus): Promise<void> {
    // Another tab may have been looking meanwhile, and the server keeps what it saw.
    if (at - this.lastSampleAt > GAP_SECONDS) {
      const { gpus: kept } = await this.client.gpuHistory();
      this.history = new Map(
        kept.map(series => [
          keyOf(series),
          series.at.map((at, index) => ({
            at,
            percent: series.utilization_percent[index] ?? null,
            bytes: series.memory_used_bytes[index] ?? null
          }))
        ])
      );
    }
    this.lastSampleAt = at;
    for (const gpu of gpus) {
      const points = this.pointsOf(gpu).filter(
        point => point.at > at - HISTORY_SECONDS
      );
      if (at > (points.at(-1)?.at ?? 0)) {
        const { utilization_percent: percent, memory_used_bytes: bytes } = gpu;
        points.push({ at, percent, bytes });
      }
      this.history.set(keyOf(gpu), points);
    }
  }
}

function keyOf(gpu: { index: number; uuid: string | null }): string {
  return `${gpu.index}/${gpu.uuid}`;
}
