import { createParser } from 'eventsource-parser';
import type { PipelineRun } from '../../../machines/run.ts';
import { path } from '../navigation/address.ts';
import { request } from './request.ts';
import { type Live, useSource } from './use-live.ts';

/** The server sends a keep-alive every 15 seconds, so a connection that is silent for this long is dead. */
const silenceMs = 40_000;

/** A stream closes when its run ends, and someone may yet retry that run. */
const reopenMs = 3000;

/** Follows a run through server-sent events. `EventSource` cannot be used, because it cannot send a token. */
export function useRun(id: string): Live<PipelineRun> {
  return useSource(
    id,
    async (signal, give) => {
      const { body } = await request(path`runs/${id}`, { signal, headers: { Accept: 'text/event-stream' } });
      const reader = (body as ReadableStream<BufferSource>).pipeThrough(new TextDecoderStream()).getReader();
      let latest: string | undefined;
      const parser = createParser({
        onEvent({ data }) {
          latest = data;
        },
      });
      for (;;) {
        const watchdog = setTimeout(() => reader.cancel(), silenceMs);
        const { done, value } = await reader.read().finally(() => clearTimeout(watchdog));
        if (done) return;
        parser.feed(value);
        // Each event holds the whole run, so only the last event of a chunk matters.
        if (latest) give(JSON.parse(latest));
        latest = undefined;
      }
    },
    reopenMs,
  );
}
