import type { Position } from './entry.ts';

const userInput = ['wheel', 'touchstart', 'pointerdown', 'keydown'];
const maxWaitMs = 15_000;

/**
 * Scrolls back to a position, and again as the page's content arrives, until the user takes over. It goes by the link
 * that was followed if it can, since new rows may have moved that. It returns a function that stops it.
 */
export function restorePosition(main: HTMLElement, { scrollY, link }: Position): () => void {
  const scroll = (): void => {
    const anchor = link && main.querySelector<HTMLElement>(`a[href="${CSS.escape(link.href)}"]`);
    if (anchor) scrollBy(0, anchor.getBoundingClientRect().top - link.top);
    else scrollTo(0, scrollY);
    anchor?.focus({ preventScroll: true });
  };
  const observer = new ResizeObserver(scroll);
  const stop = (): void => {
    observer.disconnect();
    for (const type of userInput) removeEventListener(type, stop);
  };
  observer.observe(main);
  setTimeout(stop, maxWaitMs);
  for (const type of userInput) addEventListener(type, stop, { passive: true });
  return stop;
}
