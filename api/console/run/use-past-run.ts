import { useEffect, useRef, useState } from 'react';
import type { PipelineRun } from '../../../machines/run.ts';
import { pause } from '../client/pacing.ts';
import { get } from '../client/request.ts';
import { path, withQuery } from '../navigation/address.ts';

export interface PastRun {
  seq: number;
  run: PipelineRun;
}

/**
 * A run as it was after an entry of its history. The server replays the journal for each, so one request is under way
 * at a time and a dragged slider skips the places in between. Until the answer comes, it gives the one before.
 */
export function usePastRun(id: string, seq: number | undefined): PastRun | undefined {
  const [past, setPast] = useState<PastRun>();
  const wanted = useRef(seq);
  wanted.current = seq;
  const isBehind = seq !== undefined && seq !== past?.seq;

  // biome-ignore lint/correctness/useExhaustiveDependencies: an answer that is already out of date asks again
  useEffect(() => {
    if (!isBehind) return;
    const stop = new AbortController();
    void (async () => {
      while (!stop.signal.aborted && wanted.current !== undefined) {
        const at = wanted.current;
        const run = await get<PipelineRun>(withQuery(path`runs/${id}`, { at }), stop.signal).catch(() => undefined);
        if (run) return setPast({ seq: at, run });
        await pause(2000, stop.signal);
      }
    })();
    return () => stop.abort();
  }, [id, isBehind, past]);

  if (seq === undefined && past) setPast(undefined);
  return past;
}
