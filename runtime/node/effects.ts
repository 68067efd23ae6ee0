import type { Database } from '../../db/database.ts';
import { deliverEndedTasks } from '../../db/tasks.ts';
import type { ActorRegistry } from '../actor/registry.ts';
import type { StoppingCalls } from '../actor/stopping-calls.ts';
import type { CommitPlan } from '../core/commit-plan.ts';
import { type Effect, effectsOf } from '../core/effects.ts';
import type { Run } from '../core/run.ts';
import type { Lifecycle } from '../lifecycle.ts';
import type { Notifier } from '../notices/notifier.ts';
import type { RunCounters } from '../observe/run-counters.ts';
import { traceRun } from '../observe/trace.ts';
import type { Settings } from '../settings.ts';
import type { Inspection } from './inspection.ts';
import type { Peers } from './peers.ts';
import type { Queues } from './queues.ts';
import type { Sweeper } from './sweeper.ts';
import type { Watchers } from './watchers.ts';

export interface EffectParts {
  settings: Settings;
  lifecycle: Lifecycle;
  database: Database;
  actors: ActorRegistry;
  stopping: StoppingCalls;
  notifier: Notifier;
  peers: Peers;
  queues: Queues;
  sweeper: Sweeper;
  watchers: Watchers;
  counters: RunCounters;
  inspection: Inspection | undefined;
}

/**
 * Performs the effects of a commit that has been stored, and then tells those who watch the run. It gives a promise
 * where an effect must be finished before anyone hears of the commit, such as cancelling the run's children.
 */
export function performEffects(parts: EffectParts, plan: CommitPlan, before: Run): Promise<void> | undefined {
  const { after } = plan;
  const tellWatchers = (): void => {
    parts.watchers.changed(after.identity.id, after);
    parts.peers.announceChange(after.identity.id);
  };
  parts.counters.countCost(before, after);
  parts.inspection?.committed(before, plan.entries, after);
  const unfinished = effectsOf(plan, before).flatMap((effect) => perform(parts, effect, after));
  if (unfinished.length > 0) {
    const done = Promise.all(unfinished.map((work) => work.catch(parts.lifecycle.warn))).then(tellWatchers);
    return parts.watchers.holdEndUntil(after.identity.id, done);
  }
  tellWatchers();
  return undefined;
}

/** Gives the work that must be waited for. */
function perform(parts: EffectParts, effect: Effect, run: Run): Promise<unknown>[] {
  const { settings, lifecycle, database, actors } = parts;
  const { workspace, id, template } = run.identity;
  const tellPlugins = (): Promise<void>[] => settings.plugins.runEndedOrRetried({ id, bodyKeys: template.bodyKeys });
  switch (effect.type) {
    case 'offerRun':
      parts.peers.announceWork();
      parts.sweeper.offered(workspace);
      return [];
    case 'admitQueued':
      void parts.queues.admit(workspace, effect.templateId);
      return [];
    case 'settleKey':
      void parts.queues.settleKey({ workspace, key: effect.key }, parts.stopping.exitOf(id));
      return [];
    case 'wakeRun': {
      const woken = actors.wake({ workspace, id: effect.id });
      return effect.awaited ? [woken] : [];
    }
    case 'deliverEndedTasks':
      if (lifecycle.closing) return [];
      deliverEndedTasks(database).then((runs) => runs.map((each) => actors.wake(each)), lifecycle.warn);
      return [];
    case 'sendNotices':
      parts.notifier.poll();
      return [];
    case 'runEnded': {
      parts.counters.count(run);
      const tracing = traceRun(database, run);
      settings.logger.info(
        { workspace, runId: id, templateId: template.definition.id, status: run.status },
        'run ended',
      );
      return tracing ? [tracing, ...tellPlugins()] : tellPlugins();
    }
    case 'runRetried':
      return tellPlugins();
  }
}
