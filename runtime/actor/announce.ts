import { unclaimed } from '../../db/nodes.ts';
import { deliverEndedTasks } from '../../db/tasks.ts';
import { hasEnded } from '../../machines/run.ts';
import type { Node } from '../node/node.ts';
import { traceRun } from '../observe/trace.ts';
import type { Run } from '../run.ts';
import type { CommitPlan } from './commit-plan.ts';

/**
 * Tells everyone whom a commit concerns. Should the node die first, the poll finds it all.
 * Gives a promise where children are being cancelled, a trace is made or a plugin has records to change: whoever hears
 * of the commit should find that done.
 */
export function announce(node: Node, plan: CommitPlan, before: Run): Promise<void> | undefined {
  const { actors, peers, queues, sweeper, watchers, database, settings } = node;
  const { after, commit, notes } = plan;
  const { workspace, id, template } = after.identity;
  const { definition } = template;

  node.inspection?.committed(before, plan.entries, after);
  if (after.owner === unclaimed) {
    peers.announceWork();
    sweeper.awaitRoom();
  }
  for (const child of commit.children ?? []) {
    if (child.status === 'queued') void queues.admit(workspace, child.templateId);
    else void actors.poke(child);
  }
  if (commit.waitsBegun?.some(({ kind }) => kind === 'task') && !node.closing) {
    deliverEndedTasks(database).then((runs) => runs.map((run) => actors.poke(run)), node.warn);
  }
  let tracing: Promise<void> | undefined;
  if (hasEnded(after.status) && !hasEnded(before.status)) {
    node.tally.count(after);
    tracing = traceRun(node, after);
    settings.logger.info({ workspace, runId: id, templateId: definition.id, status: after.status }, 'run ended');
    if (definition.maxParallelRuns !== undefined) void queues.admit(workspace, definition.id);
  }

  const recording =
    hasEnded(after.status) === hasEnded(before.status)
      ? []
      : settings.plugins.runEndedOrRetried({ id, bodyKeys: template.bodyKeys }).map((work) => work.catch(node.warn));

  const tellWatchers = (): void => {
    watchers.changed(id, after);
    peers.announceChange(id);
  };
  const cancelling = notes.flatMap(({ recipient, note }) => {
    const delivered = actors.poke({ workspace, id: recipient });
    return note.type === 'parentLeft' ? [delivered] : [];
  });
  const unfinished = [...cancelling, ...recording, ...(tracing ? [tracing] : [])];
  if (unfinished.length > 0) return Promise.all(unfinished).then(tellWatchers);
  tellWatchers();
  return undefined;
}
