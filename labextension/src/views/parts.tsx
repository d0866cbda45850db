// The small pieces that every section is made of.

import {
  caretDownIcon,
  caretRightIcon,
  LabIcon
} from '@jupyterlab/ui-components';
import React, { ReactNode, useState } from 'react';

import { Reading } from '../models/reading';
import { usePanel } from './context';

export function Caret(props: { open: boolean }): JSX.Element {
  const icon = props.open ? caretDownIcon : caretRightIcon;
  return <icon.react tag="span" className="gpuws-caret" />;
}

export function Section(props: {
  name: string;
  title: string;
  detail?: ReactNode;
  children: ReactNode;
}): JSX.Element {
  const [open, setOpen] = useState(true);
  return (
    <section className={`gpuws-${props.name}`} aria-label={props.title}>
      <div className="gpuws-header">
        <h2>
          <button aria-expanded={open} onClick={() => setOpen(!open)}>
            <Caret open={open} />
            {props.title}
          </button>
        </h2>
        <span className="gpuws-header-detail">{props.detail}</span>
      </div>
      {open && <div className="gpuws-body">{props.children}</div>}
    </section>
  );
}

export function Disclosure(props: {
  summary: ReactNode;
  aside?: ReactNode;
  children: ReactNode;
}): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <div>
      <div className="gpuws-line">
        <button
          className="gpuws-disclosure"
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        >
          <Caret open={open} />
          <span>{props.summary}</span>
        </button>
        {props.aside}
      </div>
      {open && <div className="gpuws-disclosed">{props.children}</div>}
    </div>
  );
}

export function Button(props: {
  kind?: 'primary' | 'link' | 'danger';
  disabled?: boolean;
  onClick: () => unknown;
  children: ReactNode;
}): JSX.Element {
  return (
    <button
      className={`gpuws-button gpuws-mod-${props.kind ?? 'plain'}`}
      disabled={props.disabled}
      onClick={() => void props.onClick()}
    >
      {props.children}
    </button>
  );
}

export function IconButton(props: {
  icon: LabIcon;
  label: string;
  disabled?: boolean;
  onClick: () => unknown;
}): JSX.Element {
  return (
    <button
      className="gpuws-icon-button"
      title={props.label}
      aria-label={props.label}
      disabled={props.disabled}
      onClick={() => void props.onClick()}
    >
      <props.icon.react tag="span" />
    </button>
  );
}

export function Notice(props: {
  tone: 'warning' | 'error';
  children: ReactNode;
}): JSX.Element {
  return (
    <div className={`gpuws-notice gpuws-mod-${props.tone}`} role="status">
      {props.children}
    </div>
  );
}

export function Busy(props: {
  children: ReactNode;
  onCancel?: () => unknown;
}): JSX.Element {
  const { trans } = usePanel();
  return (
    <div className="gpuws-busy">
      <div className="gpuws-line">
        <span className="gpuws-quiet">{props.children}</span>
        {props.onCancel && (
          <Button kind="link" onClick={props.onCancel}>
            {trans.__('Cancel')}
          </Button>
        )}
      </div>
      <div className="gpuws-activity" />
    </div>
  );
}

/** The loading and failed states of a reading. Figures from before a failure stay, dimmed. */
export function Loaded<T>(props: {
  reading: Reading<T>;
  waiting: string;
  children: (value: T) => ReactNode;
}): JSX.Element {
  const { trans } = usePanel();
  const { reading } = props;
  return (
    <>
      {reading.error && (
        <Notice tone="error">
          {reading.error}{' '}
          <Button kind="link" onClick={() => reading.refresh()}>
            {trans.__('Try again')}
          </Button>
        </Notice>
      )}
      {reading.value === null ? (
        !reading.error && <Busy>{props.waiting}</Busy>
      ) : (
        <div
          className={`gpuws-stack ${reading.error ? 'gpuws-mod-stale' : ''}`}
        >
          {props.children(reading.value)}
        </div>
      )}
    </>
  );
}

/** Shows its children once the server has answered. */
export function Connected(props: { children: ReactNode }): JSX.Element {
  const { trans, workspace } = usePanel();
  const { value, error } = workspace.info;
  if (value && !error) {
    return <>{props.children}</>;
  }
  return (
    <div className="gpuws-body">
      {error ? (
        <Notice tone="warning">
          {error}{' '}
          <Button kind="link" onClick={() => workspace.load()}>
            {trans.__('Try again')}
          </Button>
        </Notice>
      ) : (
        <Busy>{trans.__('Connecting…')}</Busy>
      )}
    </div>
  );
}

export interface ISegment {
  kind: string;
  amount: number;
}

export function Bar(props: {
  label: string;
  total: number;
  segments: ISegment[];
}): JSX.Element {
  return (
    <div className="gpuws-bar" role="img" aria-label={props.label}>
      {props.segments
        .filter(segment => segment.amount > 0)
        .map(({ kind, amount }) => (
          <span
            key={kind}
            className={`gpuws-fill-${kind}`}
            style={{ width: `${(100 * amount) / props.total}%` }}
          />
        ))}
    </div>
  );
}
