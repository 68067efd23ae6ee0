import { hasEnded, type PipelineRunStep } from '../../../machines/run.ts';
import type { WorkspaceClient } from '../../http/client.ts';
import { duration, mark, stepDetails } from '../print/run.ts';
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
    const moment = ({ step }: { step: PipelineRunStep }): number => Date.parse(step.finishedAt ?? step.startedAt ?? '');
    changes.sort((a, b) => moment(a) - moment(b) || 0);
    for (const { step, label } of changes) printStep(label, step);
  }

  #changes({ run, prefix }: RunInTree): { step: PipelineRunStep; label: string }[] {
    const said = this.#said.get(run.id) ?? new Map<string, string>();
    this.#said.set(run.id, said);
    return run.steps.flatMap((step) => {
      const now = JSON.stringify([
        step.status,
        step.attempts > 1 && step.attempts,
        step.error,
        step.progress,
        step.waitingFor?.kind,
      ]);
      if (step.status === 'pending' || said.get(step.id) === now) return [];
      said.set(step.id, now);
      return [{ step, label: prefix + oneLine(step.id) }];
    });
  }
}

function printStep(label: string, step: PipelineRunStep): void {
  const outcome = step.status === 'completed' || step.status === 'suspended' ? [] : [step.status];
  const took = step.status === 'skipped' ? '' : duration(step.startedAt, step.finishedAt);
  const details = [...outcome, ...stepDetails(step), took].filter(Boolean).join(', ');
  note(mark(step.status), ` ${label}  `, paint('dim', details));
  if (step.error) note(paint('red', indent(step.error.trimEnd(), 4)));
}
