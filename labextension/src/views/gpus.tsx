import React from 'react';

import { IGpu, IGpuStatus } from '../api/types';
import { figure, printable, size } from '../format';
import { usePanel } from './context';
import { Bar, Loaded, Notice, Section } from './parts';

export function GpuSection(): JSX.Element {
  const { trans, workspace } = usePanel();
  const { value, error } = workspace.gpus;
  const detail = value?.state === 'ok' && !error && trans.__('live');
  return (
    <Section name="gpus" title={trans.__('GPUs')} detail={detail}>
      <Loaded reading={workspace.gpus} waiting={trans.__('Asking the driver…')}>
        {status => (
          <>
            <State status={status} />
            {status.gpus.map(gpu => (
              <Gpu key={gpu.index} gpu={gpu} />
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

function State(props: { status: IGpuStatus }): JSX.Element | null {
  const { state, reason } = props.status;
  if (!reason) {
    return null;
  }
  const isCalm = state === 'no-driver' || state === 'no-device';
  return isCalm ? (
    <span>{reason}</span>
  ) : (
    <Notice tone="warning">{reason}</Notice>
  );
}

function Gpu(props: { gpu: IGpu }): JSX.Element {
  const { trans } = usePanel();
  const { gpu } = props;
  const { memory_used_bytes: used, memory_total_bytes: total } = gpu;
  const name = printable(gpu.name ?? trans.__('Unknown GPU'));
  const busy = trans.__('%1 busy', figure(gpu.utilization_percent, '%'));
  const memory = trans.__('%1 of %2', size(used), size(total));
  const climate = [
    gpu.temperature_celsius !== null && figure(gpu.temperature_celsius, ' °C'),
    gpu.power_watts !== null && figure(gpu.power_watts, ' W')
  ];
  return (
    <div className="gpuws-gpu">
      <div className="gpuws-line">
        <strong className="gpuws-ellipsis" title={name}>
          {gpu.index} · {name.replace(/^NVIDIA /, '')}
        </strong>
        <span className="gpuws-figure gpuws-quiet gpuws-small">
          {climate.filter(Boolean).join(' · ')}
        </span>
      </div>
      <div className="gpuws-meters">
        <Meter label={busy} amount={gpu.utilization_percent} total={100} />
        <Meter label={memory} amount={used} total={total} />
      </div>
      {gpu.problem && (
        <div className="gpuws-quiet gpuws-small">{gpu.problem}</div>
      )}
      {gpu.processes.map((process, index) => (
        <div key={index} className="gpuws-line">
          <span>
            {printable(process.notebook ?? process.name ?? trans.__('Process'))}{' '}
            <span className="gpuws-note">
              {trans.__('pid %1', process.pid)}
            </span>
          </span>
          <span className="gpuws-figure">{size(process.memory_bytes)}</span>
        </div>
      ))}
    </div>
  );
}

function Meter(props: {
  label: string;
  amount: number | null;
  total: number | null;
}): JSX.Element | null {
  const { label, amount, total } = props;
  if (amount === null || !total) {
    return null;
  }
  return (
    <>
      <Bar label={label} total={total} segments={[{ kind: 'gpu', amount }]} />
      <span className="gpuws-figure">{label}</span>
    </>
  );
}
