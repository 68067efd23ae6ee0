import { z } from 'zod';
import { readJournal } from '../../db/history.ts';
import type { RunSnapshot } from '../../machines/chart/chart.ts';
import { rootFrame } from '../../machines/chart/frame.ts';
import { noSuch } from '../../machines/errors.ts';
import type { JsonObject } from '../../machines/json.ts';
import { hasEnded } from '../../machines/run.ts';
import { shownSnapshot } from '../../runtime/node/inspection.ts';
import type { RunTransition } from '../engine.ts';
import { engineOperation } from './define.ts';
import { followInput, getRun } from './runs.ts';

const entriesPerRead = 200;

/** Plays a run's journal on the chart that is stored with its template version, whichever node wrote the journal. */
export const replay = engineOperation({
  name: 'replay',
  summary: "Follow the transitions of a run's machine, from its first",
  scope: 'read',
  input: followInput,
  positional: ['id'],
  async *handler({ id, signal }, { service: { watchers, database }, workspace }): AsyncGenerator<RunTransition> {
    const key = { workspace, id };
    let reached: RunSnapshot | undefined;
    let seq = 0;
    for await (const run of watchers.follow(key, signal)) {
      const { chart, compiled } = run.identity.template;
      while (seq < run.seq) {
        const entries = await readJournal(database.orm, key, seq, entriesPerRead);
        if (entries.length === 0) throw noSuch('run', id);
        seq += entries.length;
        for (const { frame, event, snapshot, run: whole } of chart.trace(
          reached ?? chart.begin(run.snapshot.context.input),
          entries,
        )) {
          const { status, value, context } = shownSnapshot(snapshot);
          const machine = reached ? undefined : (compiled.config as JsonObject);
          reached = whole;
          if (frame !== rootFrame) continue;
          yield structuredClone({ machine, event, snapshot: { status, value, context } });
        }
      }
      if (hasEnded(run.status)) return;
    }
  },
  http: {
    method: 'get',
    path: '/v1/runs/{id}/transitions',
    operationId: 'replayRun',
    query: z.strictObject({}),
    responses: {
      200: {
        description: 'Each event with its snapshot, and `null` once the run has ended',
        content: { 'text/event-stream': { schema: z.string() } },
      },
    },
    async serve({ input: { id }, run, call, sendEvents }) {
      // An unknown run has to be refused before the stream opens, while a status can still be sent.
      await call(getRun, { id });
      return sendEvents(async function* (signal) {
        for await (const data of run({ id, signal })) yield { data };
        yield { data: null };
      });
    },
  },
});
