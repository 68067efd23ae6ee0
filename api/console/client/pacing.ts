import { createAtom } from '@xstate/store';

/** A tab that nobody looks at asks for nothing. That also frees its connections, of which a browser has six. */
export const isVisible = createAtom(!document.hidden);
document.addEventListener('visibilitychange', () => isVisible.set(!document.hidden));

/** Counts the changes that were asked for from this tab. What is on show is read again after each. */
export const changes = createAtom(0);

/** Resolves after this long, or at once when the signal aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal.removeEventListener('abort', end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal.addEventListener('abort', end);
  });
}
