import React, { ReactNode, useEffect, useRef, useState } from 'react';

import { useSize } from './useSize';

const ROW_PX = 24;
const SPARE_ROWS = 15;
/** Browsers cannot make an element much taller. Past it, a pixel of scrolling stands for more. */
const TALLEST_PX = 8_000_000;

/** A list of any length, which draws only the rows in sight. */
export function Scroller(props: {
  label: string;
  length: number;
  onShow: (from: number, to: number) => void;
  children: (index: number) => ReactNode;
}): JSX.Element {
  const { length, onShow } = props;
  const ref = useRef<HTMLDivElement>(null);
  const [, room] = useSize(ref);
  const [scrolled, setScrolled] = useState(0);
  const whole = length * ROW_PX;
  const height = Math.min(whole, TALLEST_PX);
  const scale = whole > height ? (whole - room) / (height - room) : 1;
  const offset = scrolled * scale;
  const from = Math.max(Math.floor(offset / ROW_PX) - SPARE_ROWS, 0);
  const to = Math.min(Math.ceil((offset + room) / ROW_PX) + SPARE_ROWS, length);
  useEffect(() => onShow(from, to), [from, to, onShow]);
  return (
    <div
      ref={ref}
      className="gpuws-scroller"
      role="group"
      aria-label={props.label}
      tabIndex={0}
      onScroll={event => setScrolled(event.currentTarget.scrollTop)}
    >
      <div style={{ height, overflow: 'clip' }}>
        <div
          role="list"
          style={{ translate: `0 ${from * ROW_PX - offset + scrolled}px` }}
        >
          {Array.from({ length: Math.max(to - from, 0) }, (_, index) =>
            props.children(from + index)
          )}
        </div>
      </div>
    </div>
  );
}
