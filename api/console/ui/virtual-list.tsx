import { type ReactNode, useLayoutEffect, useRef, useState } from 'react';

interface Props {
  label: string;
  className: string;
  count: number;
  rowHeight: number;
  /** The list starts scrolled to its end, and stays there as it grows until the user scrolls up. */
  followsEnd?: boolean;
  /** A CSS length. It keeps the width from changing with the rows that are in view. */
  minWidth?: string;
  /** Give each row a `key`. */
  row(index: number): ReactNode;
}

const spareRows = 12;

/** A list of rows of one height, of which only those in view are in the page. */
export function VirtualList({ label, className, count, rowHeight, followsEnd, minWidth, row }: Props): ReactNode {
  const scroller = useRef<HTMLElement>(null);
  const isAtEnd = useRef(true);
  const [top, setTop] = useState(0);

  // biome-ignore lint/correctness/useExhaustiveDependencies: more rows move the end
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    if (followsEnd && isAtEnd.current) element.scrollTop = element.scrollHeight;
    setTop(element.scrollTop);
  }, [count, followsEnd]);

  const first = Math.max(0, Math.min(count, Math.floor(top / rowHeight)) - spareRows);
  // The list is never taller than the window, which saves measuring it.
  const end = Math.min(count, first + Math.ceil(innerHeight / rowHeight) + 2 * spareRows);
  return (
    <section
      ref={scroller}
      className={`virtual ${className}`}
      aria-label={label}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it
      tabIndex={0}
      onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
        isAtEnd.current = scrollHeight - scrollTop - clientHeight < rowHeight;
        setTop(scrollTop);
      }}
    >
      <div style={{ height: count * rowHeight, paddingTop: first * rowHeight, minWidth, lineHeight: `${rowHeight}px` }}>
        {Array.from({ length: end - first }, (_, offset) => row(first + offset))}
      </div>
    </section>
  );
}
