import { useEffect, useEffectEvent, useRef, useState } from 'react';
import { pause } from './pacing.ts';
import { get, getPage, Refusal } from './request.ts';
import type { Live } from './use-live.ts';

export interface Followed<Value> extends Live<Value> {
  /** The last request failed, so the value may be out of date. It is being asked for again. */
  isStale?: boolean;
}

type Read<Value> = (known: Value | undefined, signal: AbortSignal) => Promise<{ value: Value; hasMore?: boolean }>;

const retryMs = 2000;
const minGapMs = 200;
/** Asking again would not help with these. */
const lastingCodes = ['not-found', 'invalid-input', 'invalid-request', 'forbidden'];

/**
 * Reads a value again whenever `occasion` changes, with one request under way at a time. So one stream, the run's, keeps
 * a whole page live. A request that fails is repeated until it succeeds. A new `key` forgets the old value.
 */
function useCatchUp<Value>(key: string | undefined, read: Read<Value>, occasion: unknown): Followed<Value> {
  const [known, setKnown] = useState<Followed<Value> & { key: string }>();
  const catchUp = useRef(() => {});
  const readLatest = useEffectEvent(read);

  useEffect(() => {
    if (key === undefined) return;
    const stop = new AbortController();
    const { signal } = stop;
    let value: Value | undefined;
    let isBehind = false;
    let isReading = false;
    catchUp.current = async () => {
      isBehind = true;
      if (isReading) return;
      isReading = true;
      while (isBehind && !signal.aborted) {
        isBehind = false;
        try {
          const reply = await readLatest(value, signal);
          value = reply.value;
          if (!signal.aborted) setKnown({ key, value });
          if (reply.hasMore) isBehind = true;
          else await pause(minGapMs, signal);
        } catch (error) {
          const refusal = error instanceof Refusal ? error : undefined;
          const isLasting = lastingCodes.includes(refusal?.code ?? '');
          // The server's own fault may pass, but with nothing to show meanwhile, its message is better than a spinner.
          const isShown = isLasting || (value === undefined && refusal?.code === 'internal');
          if (!signal.aborted) setKnown(isShown ? { key, refusal } : { key, value, isStale: true });
          isBehind ||= !isLasting;
          await pause(retryMs, signal);
        }
      }
      isReading = false;
    };
    return () => stop.abort();
  }, [key]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: these are the occasions for reading
  useEffect(() => void catchUp.current(), [key, occasion]);

  return known && known.key === key ? known : {};
}

/** Follows a list that only grows, such as a run's history or log, by reading on from its last entry. */
export function useEntries<Entry extends { seq: number }>(path: string, occasion: unknown): Followed<readonly Entry[]> {
  return useCatchUp<readonly Entry[]>(
    path,
    async (known, signal) => {
      const { items, nextCursor } = await getPage<Entry>(path, known?.at(-1)?.seq.toString(), signal);
      return { value: known && items.length === 0 ? known : (known ?? []).concat(items), hasMore: nextCursor !== null };
    },
    occasion,
  );
}

/**
 * Reads a route again whenever `version` changes. Without a path it reads nothing. While `key` stays the same, the last
 * reply is shown until that of a new path has come.
 */
export function useReply<Reply>(path: string | undefined, version: number, key = path): Followed<Reply> {
  return useCatchUp<Reply>(
    path && key,
    async (_, signal) => ({ value: await get<Reply>(path ?? '', signal) }),
    `${version} ${path}`,
  );
}
