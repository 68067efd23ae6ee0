import { readJournal } from '../../db/history.ts';
import type { RunSnapshot } from '../../machines/chart/chart.ts';
import type { JsonObject } from '../../machines/json.ts';
import { hasEnded } from '../../machines/run.ts';
import { shownSnapshot } from '../../runtime/node/inspection.ts';
import type { Node } from '../../runtime/node/node.ts';
import { asRefusal, noSuch } from '../../runtime/refusals.ts';
import type { RunTransition, Workspace } from '../engine.ts';

const entriesPerRead = 200;

/** Plays a run's journal on the chart that is stored with its version, whichever node wrote it. */
export function replayMethod({ watchers, database }: Node, workspace: string): Workspace['replay'] {
  return async function* (id, options): AsyncGenerator<RunTransition> {
    const key = { workspace, id };
    let reached: RunSnapshot | undefined;
    let seq = 0;
    try {
      for await (const run of watchers.follow(key, options?.signal)) {
        const { chart, compiled } = run.identity.template;
        while (seq < run.seq) {
          const entries = await readJournal(database.orm, key, seq, entriesPerRead);
          if (entries.length === 0) throw noSuch('run', id);
          seq += entries.length;
          for (const { event, snapshot } of chart.trace(reached ?? chart.begin(run.snapshot.context.input), entries)) {
            const { status, value, context } = shownSnapshot(snapshot);
            const machine = reached ? undefined : (compiled.config as JsonObject);
            reached = snapshot;
            yield structuredClone({ machine, event, snapshot: { status, value, context } });
          }
        }
        if (hasEnded(run.status)) return;
      }
    } catch (error) {
      throw asRefusal(error);
    }
  };
}
