import { createAtom } from '@xstate/store';

/** A hidden tab sends no requests. That also frees its connections, of which a browser allows six for each host. */
export const isVisible = createAtom(!document.hidden);
document.addEventListener('visibilitychange', () => isVisible.set(!document.hidden));

/** Counts the changes that were made from this tab. The data on the page is read again after each one. */
export const changes = createAtom(0);

/** Counts the values on the page whose last reading failed. One route may fail while the others reply. */
export const staleCount = createAtom(0);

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
