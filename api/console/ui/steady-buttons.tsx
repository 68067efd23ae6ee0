import { type MouseEvent, type ReactNode, useLayoutEffect, useRef, useState } from 'react';

/** A person needs about this long to see that something else is now under their finger. */
const settlingMs = 700;
const maxShiftPx = 8;

const checks = new Set<() => void>();
const checkAll = (): void => {
  for (const check of checks) check();
};
const resizes = new ResizeObserver(checkAll);
resizes.observe(document.body);

/**
 * Holds buttons that cannot be clicked for a moment after they have appeared, or have been moved by anything but
 * scrolling. A click that was aimed at what was there before then does nothing. The keyboard is not held up, since its
 * focus stays with one button.
 */
export function SteadyButtons({ className, children }: { className: string; children: ReactNode }): ReactNode {
  const ref = useRef<HTMLDivElement>(null);
  const [isSettling, setSettling] = useState(true);

  useLayoutEffect(() => {
    const element = ref.current as HTMLElement;
    const container = element.closest('form, tr') ?? element;
    let timer = setTimeout(setSettling, settlingMs, false);
    let top = element.getBoundingClientRect().top;
    const measure = (): void => {
      top = element.getBoundingClientRect().top;
    };
    const check = (): void => {
      const before = top;
      measure();
      if (Math.abs(top - before) <= maxShiftPx) return;
      setSettling(true);
      clearTimeout(timer);
      timer = setTimeout(setSettling, settlingMs, false);
    };
    checks.add(check);
    // Observing an element also reports it once, so the others are checked when this one appears.
    resizes.observe(container);
    addEventListener('scroll', measure, { capture: true, passive: true });
    return () => {
      clearTimeout(timer);
      checks.delete(check);
      resizes.unobserve(container);
      removeEventListener('scroll', measure, { capture: true });
      scheduleCheck();
    };
  }, []);

  const holdBack = (event: MouseEvent): void => {
    if (!isSettling || event.detail === 0) return;
    event.preventDefault();
    event.stopPropagation();
  };
  return (
    // biome-ignore lint/a11y/useSemanticElements: a fieldset can only disable its buttons for the keyboard too
    <div ref={ref} role="group" className={`${className} steady`} aria-disabled={isSettling} onClickCapture={holdBack}>
      {children}
    </div>
  );
}

let isCheckDue = false;

/** Many rows may leave at once, and the others are checked once for them all. */
function scheduleCheck(): void {
  if (isCheckDue) return;
  isCheckDue = true;
  queueMicrotask(() => {
    isCheckDue = false;
    checkAll();
  });
}
