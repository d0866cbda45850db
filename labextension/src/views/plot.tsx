import React from 'react';

import { IGpu } from '../api/types';
import { GAP_SECONDS, HISTORY_SECONDS, IPoint } from '../models/gpus';
import { usePanel } from './context';

const SAMPLE_SECONDS = 2;

export type Measure = 'busy' | 'memory';

/** One figure of one GPU over time. */
export function Plot(props: {
  gpu: IGpu;
  measure: Measure;
  label: string;
}): JSX.Element {
  const { workspace } = usePanel();
  const { gpu, measure } = props;
  const points = workspace.gpus.pointsOf(gpu);
  const now = points.at(-1)?.at ?? 0;
  const seconds = 60 * minutesShown(points);
  const total = measure === 'busy' ? 100 : gpu.memory_total_bytes || Infinity;
  const x = (at: number) => (100 - (100 * (now - at)) / seconds).toFixed(2);
  const y = (value: number) => (100 - (100 * value) / total).toFixed(1);
  let line = '';
  let area = '';
  for (const run of unbroken(points, measure)) {
    const [firstAt, firstValue] = run[0] ?? [now, 0];
    const start = x(firstAt - SAMPLE_SECONDS); // so that a single sample shows
    const corners = run.map(([at, value]) => `L${x(at)},${y(value)}`).join('');
    line += `M${start},${y(firstValue)}${corners}`;
    area += `M${start},100V${y(firstValue)}${corners}V100Z`;
  }
  return (
    <svg
      className={`gpuws-plot gpuws-mod-${measure}`}
      viewBox="0 0 100 100"
      preserveAspectRatio="none"
      role="img"
      aria-label={props.label}
    >
      <path className="gpuws-plot-area" d={area} />
      <path className="gpuws-plot-line" d={line} />
    </svg>
  );
}

/** A plot covers more time as there is more to show. */
export function minutesShown(points: IPoint[]): number {
  const known = (points.at(-1)?.at ?? 0) - (points[0]?.at ?? 0);
  return [2, 4].find(minutes => known < 60 * minutes) ?? HISTORY_SECONDS / 60;
}

export function valueOf(point: IPoint, measure: Measure): number | null {
  return measure === 'busy' ? point.percent : point.bytes;
}

function unbroken(points: IPoint[], measure: Measure): [number, number][][] {
  const runs: [number, number][][] = [];
  let lastAt = -Infinity;
  for (const point of points) {
    const value = valueOf(point, measure);
    if (value !== null) {
      if (point.at - lastAt > GAP_SECONDS) {
        runs.push([]);
      }
      runs.at(-1)?.push([point.at, value]);
      lastAt = point.at;
    }
  }
  return runs;
}
