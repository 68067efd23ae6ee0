import {
  hasEnded,
  instancesOf,
  type PipelineRun,
  type PipelineRunStep,
  type StepInLoop,
} from '../../../machines/run.ts';
import type { WorkspaceClient } from '../../http/client.ts';
import { clip, duration, mark, rowsOf, type StepRow } from '../print/run.ts';
import { indent, note, oneLine, paint } from '../print/terminal.ts';
import { type FailedRound, FailedRounds } from './failed-rounds.ts';
import type { RunInTree, RunTree } from './run-tree.ts';

/** This is what has been printed of one run. */
interface Printed {
  /** These are the states of its rows, by name. */
  states: Map<string, string>;
  /** These are the labels of its steps in loops, by address. */
  labels: Map<string, string>;
  rounds: FailedRounds;
}

interface Line {
  at: string | null;
  print(): void;
}

/** Prints a line for each step that has changed. It never redraws a line, so the output suits a log file too. */
export class Progress {
  /** These are by the id of their run. */
  readonly #printed = new Map<string, Printed>();
  #openChildren: RunInTree[] = [];
  #toldQueued = false;

  async show(workspace: WorkspaceClient, tree: RunTree): Promise<void> {
    if (tree.root.status === 'queued' && !this.#toldQueued) {
      note(
        paint(
          'dim',
          `Queued until another run ends (maxParallelRuns or concurrency of ${oneLine(tree.root.templateId)})`,
        ),
      );
      this.#toldQueued = true;
    }
    // A child leaves the tree when it ends, which may be before its last steps have been printed.
    const inTree = new Set(tree.children.map(({ run }) => run.id));
    const left: RunInTree[] = [];
    for (const { run, prefix } of this.#openChildren) {
      if (!inTree.has(run.id)) left.push({ run: await workspace.getRun(run.id), prefix });
    }
    this.#openChildren = tree.children.filter(({ run }) => !hasEnded(run.status));

    const lines: Line[] = [];
    for (const each of [...left, { run: tree.root, prefix: '' }, ...tree.children]) {
      const printed = this.#printed.get(each.run.id) ?? {
        states: new Map(),
        labels: new Map(),
        rounds: new FailedRounds(),
      };
      this.#printed.set(each.run.id, printed);
      for (const line of linesOf(each, printed, await printed.rounds.readNew(workspace, each.run))) lines.push(line);
    }
    lines.sort((a, b) => Date.parse(a.at ?? '') - Date.parse(b.at ?? '') || 0);
    for (const line of lines) line.print();
  }
}

/** Gives a run's new lines, in the order that they keep if they have the same time: a block ends after its steps. */
function linesOf(each: RunInTree, printed: Printed, failedRounds: FailedRound[]): Line[] {
  const stepsByParent = groupBy(each.run.steps, ({ parent }) => parent);
  const roundsByBlock = groupBy(failedRounds, ({ blockId }) => blockId);

  function within(parent: string | undefined): Line[] {
    return (stepsByParent.get(parent) ?? []).flatMap((step) => {
      const rounds = (roundsByBlock.get(step.id) ?? []).map((round) => roundLine(each.prefix, round));
      const own: Line[] = [];
      const instances: Line[] = [];
      for (const { row, isOwn } of changedRows(each, step, printed)) {
        // A loop's next round is announced after the failure of the one before.
        const at = row.state.finishedAt ?? (isOwn ? rounds.at(-1)?.at : undefined) ?? row.state.startedAt;
        (isOwn ? own : instances).push({ at, print: () => printRow(row) });
      }
      const inner = within(step.id);
      return step.finishedAt === null
        ? [...rounds, ...own, ...instances, ...inner]
        : [...inner, ...instances, ...rounds, ...own];
    });
  }
  return within(undefined);
}

function groupBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item)) ?? [];
    group.push(item);
    groups.set(keyOf(item), group);
  }
  return groups;
}

function changedRows(
  { run, prefix }: RunInTree,
  given: PipelineRunStep,
  { states, labels }: Printed,
): { row: StepRow; isOwn: boolean }[] {
  const step = { ...given, instances: given.instances?.map((instance) => withKnownLabel(instance, labels)) };
  return rowsOf(step).flatMap(({ name, state, details }) => {
    const isOwn = state === step;
    const now = JSON.stringify([
      state.status,
      state.attempts > 1 && state.attempts,
      state.error,
      state.progress,
      state.waitingFor?.kind,
      state.remote,
      isOwn && step.block,
    ]);
    if (state.status === 'pending' || states.get(name) === now) return [];
    states.set(name, now);
    const error = isOwn && step.block ? blockError(run, state.error) : state.error;
    return [{ row: { name: prefix + name, state: { ...state, error }, details }, isOwn }];
  });
}

/** An `each` drops its items when it completes, and then names the last one by its position. Its earlier name is kept. */
function withKnownLabel(instance: StepInLoop, labels: Printed['labels']): StepInLoop {
  const { address, label } = instance;
  if (/(^|, )item \d+(,|$)/.test(label)) return { ...instance, label: labels.get(address) ?? label };
  labels.set(address, label);
  return instance;
}

function roundLine(prefix: string, { blockId, round, reason, at }: FailedRound): Line {
  const which = round === undefined ? 'a round' : `round ${round}`;
  const text = `${which} did not meet "until": ${clip(reason.replace(/\s+/g, ' ').trim(), 300)}`;
  return { at, print: () => note(mark('failed'), ` ${prefix}${oneLine(blockId)}  `, paint('dim', oneLine(text))) };
}

/** A block's error often quotes that of a step inside it, which has its own line. Only the first line is then repeated. */
function blockError({ steps }: PipelineRun, error: string | null): string | null {
  const quotes = steps
    .flatMap(instancesOf)
    .some((step) => step.error && step.error !== error && error?.includes(step.error));
  return error && quotes ? error.replace(/\n.*/s, '') : error;
}

function printRow({ name, state, details }: StepRow): void {
  const isPlain = state.status === 'completed' || state.status === 'suspended' || state.remote?.waitingFor;
  const outcome = isPlain ? [] : [state.status];
  const took = state.status === 'skipped' ? '' : duration(state.startedAt, state.finishedAt);
  note(mark(state.status), ` ${name}  `, paint('dim', [...outcome, ...details, took].filter(Boolean).join(', ')));
  if (state.error) note(paint('red', indent(state.error.trimEnd(), 4)));
}
