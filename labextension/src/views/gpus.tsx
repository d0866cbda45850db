import React, { useState } from 'react';

import { IGpu, IGpuSlice, IGpuStatus } from '../api/types';
import { figure, gpuName, printable, share, size } from '../format';
import { holdings } from '../models/holdings';
import { usePanel } from './context';
import { Holdings } from './owners';
import { Bar, Button, Caret, Loaded, Notice, Section } from './parts';
import { Plot } from './plot';

/** With more, each GPU is one line, and its owners are listed once for all. */
const MOST_IN_FULL = 3;

export function GpuSection(): JSX.Element {
  const { trans, workspace, jupyter } = usePanel();
  const { status: reading } = workspace.gpus;
  const isLive = reading.value?.state === 'ok' && !reading.error;
  return (
    <Section
      name="gpus"
      title={trans.__('GPUs')}
      detail={
        isLive && (
          <>
            {trans.__('live')} ·
            <Button
              kind="link"
              onClick={() => jupyter.run('gpuws:show-charts')}
            >
              {trans.__('Charts')}
            </Button>
          </>
        )
      }
    >
      <Loaded reading={reading} waiting={trans.__('Asking the driver…')}>
        {status => (
          <>
            <State status={status} />
            {status.gpus.length > MOST_IN_FULL ? (
              <ManyGpus gpus={status.gpus} />
            ) : (
              status.gpus.map(gpu => <Gpu key={gpu.index} gpu={gpu} />)
            )}
            {status.notes.map(note => (
              <div key={note} className="gpuws-quiet gpuws-small">
                {printable(note)}
              </div>
            ))}
            {status.driver_version && status.cuda_version && (
              <span className="gpuws-quiet gpuws-small">
                {trans.__(
                  'Driver %1, up to CUDA %2',
                  status.driver_version,
                  status.cuda_version
                )}
              </span>
            )}
          </>
        )}
      </Loaded>
    </Section>
  );
}

export function State(props: { status: IGpuStatus }): JSX.Element | null {
  const { workspace } = usePanel();
  const { reason } = props.status;
  if (!reason) {
    return null;
  }
  return workspace.gpus.hasNone ? (
    <span>{reason}</span>
  ) : (
    <Notice tone="warning">{reason}</Notice>
  );
}

export function Title(props: { gpu: IGpu }): JSX.Element {
  const { trans } = usePanel();
  const { gpu } = props;
  const climate = [
    gpu.temperature_celsius !== null && figure(gpu.temperature_celsius, ' °C'),
    gpu.power_watts !== null && figure(gpu.power_watts, ' W')
  ];
  return (
    <div className="gpuws-line">
      <strong className="gpuws-ellipsis" title={gpu.uuid ?? undefined}>
        {gpu.index} · {gpuName(gpu, trans)}
      </strong>
      <span className="gpuws-figure gpuws-quiet gpuws-small">
        {climate.filter(Boolean).join(' · ')}
      </span>
    </div>
  );
}

export function Remarks(props: { gpu: IGpu }): JSX.Element {
  const { trans, workspace } = usePanel();
  const { gpu } = props;
  const viewer = printable(workspace.gpus.seenBy ?? trans.__('new notebooks'));
  const isRenumbered = gpu.cuda_index !== null && gpu.cuda_index !== gpu.index;
  const remarks = [
    gpu.visible === false && trans.__('Hidden from %1.', viewer),
    isRenumbered && trans.__('It is cuda:%1 in %2.', gpu.cuda_index, viewer),
    gpu.unified_memory && trans.__('It shares the system’s memory.'),
    gpu.problem
  ].filter(Boolean);
  return (
    <>
      {remarks.length > 0 && (
        <div className="gpuws-quiet gpuws-small">{remarks.join(' ')}</div>
      )}
      {gpu.warnings.map(warning => (
        <div key={warning} className="gpuws-notice gpuws-small">
          {warning}
        </div>
      ))}
    </>
  );
}

function Gpu(props: { gpu: IGpu }): JSX.Element {
  const { trans } = usePanel();
  const { gpu } = props;
  const { memory_used_bytes: used, memory_total_bytes: total } = gpu;
  const busy = trans.__('%1 busy', figure(gpu.utilization_percent, '%'));
  const memory = share(used, total, trans);
  const inSlice = (index: number | null) =>
    holdings([gpu], process => process.slice_index === index);
  return (
    <div className="gpuws-gpu">
      <Title gpu={gpu} />
      <div className="gpuws-meters">
        {gpu.utilization_percent !== null && (
          <>
            <Plot gpu={gpu} measure="busy" label={busy} />
            <span className="gpuws-figure">{busy}</span>
          </>
        )}
        {used !== null && (
          <>
            <Plot gpu={gpu} measure="memory" label={memory} />
            <span className="gpuws-figure">{memory}</span>
          </>
        )}
      </div>
      <Remarks gpu={gpu} />
      {gpu.slices.map(slice => (
        <div key={slice.index}>
          <Slice
            slice={slice}
            isHidden={!!gpu.visible && slice.visible === false}
          />
          <div className="gpuws-in-slice">
            <Holdings holdings={inSlice(slice.index)} />
          </div>
        </div>
      ))}
      <Holdings holdings={inSlice(null)} />
    </div>
  );
}

function Slice(props: { slice: IGpuSlice; isHidden: boolean }): JSX.Element {
  const { trans } = usePanel();
  const { slice } = props;
  return (
    <div className="gpuws-line" title={slice.uuid ?? undefined}>
      <span>
        {trans.__('Slice %1', slice.index)}{' '}
        <span className="gpuws-note">
          {props.isHidden ? trans.__('hidden') : printable(slice.name ?? '')}
        </span>
      </span>
      <span className="gpuws-figure">
        {share(slice.memory_used_bytes, slice.memory_total_bytes, trans)}
      </span>
    </div>
  );
}

function ManyGpus(props: { gpus: IGpu[] }): JSX.Element {
  const { trans, workspace } = usePanel();
  const { gpus } = props;
  const names = new Set(
    gpus.flatMap(gpu => (gpu.name ? gpuName(gpu, trans) : []))
  );
  const viewer = printable(workspace.gpus.seenBy ?? trans.__('new notebooks'));
  return (
    <>
      <strong>
        {names.size === 1
          ? `${gpus.length} × ${[...names][0]}`
          : trans.__('%1 GPUs', gpus.length)}
      </strong>
      <div>
        <div className="gpuws-gpu-row gpuws-note" aria-hidden="true">
          <span style={{ gridColumn: '3 / 5' }}>{trans.__('Busy')}</span>
          <span style={{ gridColumn: '5 / 7' }}>{trans.__('Memory')}</span>
        </div>
        {gpus.map(gpu => (
          <GpuLine key={gpu.index} gpu={gpu} />
        ))}
      </div>
      {gpus.some(gpu => gpu.visible === false) && (
        <div className="gpuws-quiet gpuws-small">
          {trans.__('Those struck out are hidden from %1.', viewer)}
        </div>
      )}
      <Holdings holdings={holdings(gpus)} namesGpus />
    </>
  );
}

function GpuLine(props: { gpu: IGpu }): JSX.Element {
  const { trans } = usePanel();
  const [open, setOpen] = useState(false);
  const { gpu } = props;
  const { memory_used_bytes: used, memory_total_bytes: total } = gpu;
  const busy = figure(gpu.utilization_percent, '%');
  const trouble = gpu.warnings[0] ?? (used === null ? gpu.problem : null);
  return (
    <>
      <button
        className="gpuws-gpu-row"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        <Caret open={open} />
        {gpu.visible === false ? <s>{gpu.index}</s> : <span>{gpu.index}</span>}
        <Plot gpu={gpu} measure="busy" label={trans.__('Busy')} />
        <span className="gpuws-figure">{busy}</span>
        <Bar
          label={trans.__('Memory')}
          total={total ?? 1}
          segments={[{ kind: 'memory', amount: used ?? 0 }]}
        />
        <span className="gpuws-figure">{size(used)}</span>
      </button>
      {open ? (
        <div className="gpuws-disclosed">
          <Gpu gpu={gpu} />
        </div>
      ) : (
        trouble && <div className="gpuws-notice gpuws-small">{trouble}</div>
      )}
    </>
  );
}
