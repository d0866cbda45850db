import { RefObject, useLayoutEffect, useState } from 'react';

/** An element's width and height, as they change. */
export function useSize(ref: RefObject<HTMLElement>): [number, number] {
  const [size, setSize] = useState<[number, number]>([0, 0]);
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) {
      return;
    }
    const observer = new ResizeObserver(() =>
      setSize([element.clientWidth, element.clientHeight])
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, [ref]);
  return size;
}
