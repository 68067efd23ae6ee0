import { hasEnded, instancesOf, type PipelineRun } from '../../../machines/run.ts';
import type { WorkspaceClient } from '../../http/client.ts';
import { duration, mark, rowsOf, type StepRow } from '../print/run.ts';
import { indent, note, oneLine, paint } from '../print/terminal.ts';
import type { RunInTree, RunTree } from './run-tree.ts';

/** Prints a line for each step that has changed. It never redraws a line, so the output suits a log file too. */
export class Progress {
  /** This holds what was last printed for each step, by run. */
  readonly #said = new Map<string, Map<string, string>>();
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

    const changes = [...left, { run: tree.root, prefix: '' }, ...tree.children].flatMap((run) => this.#changes(run));
    const moment = ({ state }: StepRow): number => Date.parse(state.finishedAt ?? state.startedAt ?? '');
    changes.sort((a, b) => moment(a) - moment(b) || 0);
    for (const row of changes) printRow(row);
  }

  #changes({ run, prefix }: RunInTree): StepRow[] {
    const said = this.#said.get(run.id) ?? new Map<string, string>();
    this.#said.set(run.id, said);
    return run.steps.flatMap((step) =>
      rowsOf(step).flatMap(({ name, state, details }) => {
        const now = JSON.stringify([
          state.status,
          state.attempts > 1 && state.attempts,
          state.error,
          state.progress,
          state.waitingFor?.kind,
          state.remote,
          state === step && step.block,
        ]);
        if (state.status === 'pending' || said.get(name) === now) return [];
        said.set(name, now);
        const error = state === step && step.block ? blockError(run, state.error) : state.error;
        return [{ name: prefix + name, state: { ...state, error }, details }];
      }),
    );
  }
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
