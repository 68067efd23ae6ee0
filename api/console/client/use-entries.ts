import { useEffect, useRef, useState } from 'react';
import { getPage } from './request.ts';

/**
 * A run's history or log, read on from its last entry whenever `run` is a new object. So one stream, the run's, keeps
 * a whole page live. It is undefined until the first page has come.
 */
export function useEntries<Entry extends { seq: number }>(path: string, run: object): readonly Entry[] | undefined {
  const [known, setKnown] = useState<{ path: string; entries: readonly Entry[] }>();
  const catchUp = useRef(() => {});

  useEffect(() => {
    const stop = new AbortController();
    let entries: readonly Entry[] | undefined;
    let isBehind = false;
    let isReading = false;
    catchUp.current = async () => {
      isBehind = true;
      if (isReading) return;
      isReading = true;
      while (isBehind) {
        isBehind = false;
        // After an outage the run is received again, which triggers another attempt.
        const page = await getPage<Entry>(path, entries?.at(-1)?.seq.toString(), stop.signal).catch(() => undefined);
        if (!page || stop.signal.aborted) break;
        isBehind ||= page.nextCursor !== null;
        if (entries && page.items.length === 0) continue;
        entries = (entries ?? []).concat(page.items);
        setKnown({ path, entries });
      }
      isReading = false;
    };
    return () => stop.abort();
  }, [path]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: these are the occasions for reading
  useEffect(() => void catchUp.current(), [path, run]);

  return known?.path === path ? known.entries : undefined;
}
