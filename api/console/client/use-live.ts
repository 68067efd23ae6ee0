import { useEffect, useEffectEvent, useState } from 'react';
import { changes, isVisible, pause, staleCount } from './pacing.ts';
import { Refusal } from './refusal.ts';
import { get, getList, type Page } from './request.ts';
import { useStore } from './use-store.ts';

/** A value that is kept current. It is still loading if it has neither a value nor a refusal. */
export interface Live<Value> {
  value?: Value;
  refusal?: Refusal;
}

/** A source may give any number of values. It is called again `everyMs` after it has ended. */
type Source<Value> = (signal: AbortSignal, give: (value: Value) => void) => Promise<void>;

/** Pass this as `everyMs` for a value that never changes. */
export const once = Infinity;
const retryMs = 2000;
/** These refusals say nothing about the value, so they must not take a page away, with whatever was typed in it. */
const passingCodes = ['unreachable', 'too-many-requests'];

/**
 * Keeps a value current while the tab is visible. Through an outage the last value stays, and it tries again.
 * `key` names the value: a new key forgets the old one.
 */
export function useSource<Value>(key: string, source: Source<Value>, everyMs: number): Live<Value> {
  const [known, setKnown] = useState<Live<Value> & { key: string }>();
  const visible = useStore(isVisible);
  const changeCount = useStore(changes);
  const round = everyMs === once ? 0 : changeCount;
  const isFinal = everyMs === once && known?.key === key;
  const read = useEffectEvent(source);
  const hasValue = useEffectEvent(() => known?.key === key && known.value !== undefined);

  // biome-ignore lint/correctness/useExhaustiveDependencies: a new round reads again at once
  useEffect(() => {
    if (!visible || isFinal) return;
    const stop = new AbortController();
    const { signal } = stop;
    let isStale = false;
    const markStale = (isNow: boolean): void => {
      if (isNow !== isStale) staleCount.set((count) => count + (isNow ? 1 : -1));
      isStale = isNow;
    };
    const know = (live: Live<Value>): void => {
      markStale(false);
      if (!signal.aborted) setKnown({ key, ...live });
    };
    void (async () => {
      while (!signal.aborted) {
        try {
          await read(signal, (value) => know({ value }));
          if (everyMs === once) return;
          await pause(everyMs, signal);
        } catch (error) {
          if (error instanceof Refusal) {
            const passes = passingCodes.includes(error.code) || (error.code === 'internal' && hasValue());
            if (passes) markStale(!signal.aborted);
            else know({ refusal: error });
          }
          await pause(retryMs, signal);
        }
      }
    })();
    return () => {
      stop.abort();
      markStale(false);
    };
  }, [key, everyMs, visible, isFinal, round]);

  return known?.key === key ? known : {};
}

/** Polls a route, and returns its latest response. */
export function useLive<Value>(path: string, everyMs: number): Live<Value> {
  return useSource(path, async (signal, give) => give(await get<Value>(path, signal)), everyMs);
}

/** Polls a list, of which it reads up to `maxItems` items. */
export function useLiveList<Item>(path: string, everyMs: number, maxItems = Infinity): Live<Page<Item>> {
  return useSource(path, async (signal, give) => give(await getList<Item>(path, signal, maxItems)), everyMs);
}
