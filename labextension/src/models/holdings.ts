// jupyter_gpuws/render/gpus.py groups processes in the same way.

import { IGpu, IGpuProcess } from '../api/types';

/** All that one owner holds. */
export interface IHolding {
  key: string;
  first: IGpuProcess;
  processes: IGpuProcess[];
  gpus: number[];
  bytes: number | null;
}

export function ownerKey(process: IGpuProcess): string {
  const { owner, kernel_id, terminal, pid } = process;
  const alone = owner === 'user' || owner === 'server' ? pid : null;
  return [owner, kernel_id, terminal, alone].join('/');
}

/** The largest first. */
export function holdings(
  gpus: IGpu[],
  wanted: (process: IGpuProcess) => boolean = () => true
): IHolding[] {
  const groups = new Map<string, IHolding>();
  for (const gpu of gpus) {
    for (const first of gpu.processes.filter(wanted)) {
      const key = ownerKey(first);
      const empty = { key, first, processes: [], gpus: [], bytes: null };
      const group: IHolding = groups.get(key) ?? empty;
      groups.set(key, group);
      group.processes.push(first);
      if (!group.gpus.includes(gpu.index)) {
        group.gpus.push(gpu.index);
      }
      if (first.memory_bytes !== null) {
        group.bytes = (group.bytes ?? 0) + first.memory_bytes;
      }
    }
  }
  return [...groups.values()].sort((a, b) => (b.bytes ?? 0) - (a.bytes ?? 0));
}
