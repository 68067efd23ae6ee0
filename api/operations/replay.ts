import { z } from 'zod';
import { readJournalBatch } from '../../db/history.ts';
import type { RunSnapshot } from '../../machines/chart/chart.ts';
import { noSuch } from '../../machines/errors.ts';
import type { JsonObject } from '../../machines/json.ts';
import { hasEnded } from '../../machines/run.ts';
import { childActorOf, shownSnapshot } from '../../runtime/node/inspection.ts';
import type { RunTransition } from '../engine.ts';
import { engineOperation } from './define.ts';
import { followInput, getRun } from './runs.ts';

const entriesPerRead = 200;

const blocksHelp = 'Adds the transitions of each block, item and round, with its `actor`';

/** Plays a run's journal on the chart that is stored with its template version, whichever node wrote the journal. */
export const replay = engineOperation({
  name: 'replay',
  summary: "Follow the transitions of a run's machine, from its first",
  scope: 'read',
  input: followInput.extend({ blocks: z.boolean().optional() }),
  positional: ['id'],
  async *handler(input, { service: { watchers, database }, workspace }): AsyncGenerator<RunTransition> {
    const { id, signal } = input;
    const key = { workspace, id };
    let reached: RunSnapshot | undefined;
    let seq = 0;
    for await (const run of watchers.follow(key, signal)) {
      const { chart, compiled } = run.identity.template;
      while (seq < run.seq) {
        const { rows: entries } = await readJournalBatch(database.orm, key, seq, entriesPerRead);
        if (entries.length === 0) throw noSuch('run', id);
        seq += entries.length;
        for (const transition of chart.trace(reached ?? chart.begin(run.snapshot.context.input), entries)) {
          const { frame, event } = transition;
          const actor = childActorOf(chart.scopes, id, frame);
          const isFirst = actor ? event.type === 'run.started' : !reached;
          reached = transition.run;
          if (actor && !input.blocks) continue;
          const { status, value, context } = shownSnapshot(transition.snapshot);
          const config = actor ? chart.scopes.of(frame).config : compiled.config;
          const machine = isFirst ? (config as JsonObject) : undefined;
          yield structuredClone({ ...(actor && { actor }), machine, event, snapshot: { status, value, context } });
        }
      }
      if (hasEnded(run.status)) return;
    }
  },
  http: {
    method: 'get',
    path: '/v1/runs/{id}/transitions',
    operationId: 'replayRun',
    query: z.strictObject({ blocks: z.stringbool().optional().describe(blocksHelp) }),
    responses: {
      200: {
        description: 'Each event with its snapshot, and `null` once the run has ended',
        content: { 'text/event-stream': { schema: z.string() } },
      },
    },
    async serve({ input: { id, blocks }, run, call, sendEvents }) {
      // An unknown run has to be refused before the stream opens, while a status can still be sent.
      await call(getRun, { id });
      return sendEvents(async function* (signal) {
        for await (const data of run({ id, blocks, signal })) yield { data };
        yield { data: null };
      });
    },
  },
});
