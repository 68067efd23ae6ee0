import type { Run } from '../core/run.ts';

const boundsInSeconds = [0.1, 1, 10, 60, 600, 3600, 86_400, Number.POSITIVE_INFINITY];

/** Users can make any number of templates, and each one that is counted adds series to the metrics. */
const maxTemplates = 200;

/** The outcomes and durations of some runs. */
export class Outcomes {
  readonly ended = new Map([
    ['completed', 0],
    ['failed', 0],
    ['cancelled', 0],
  ]);
  /** Each bucket counts the runs that took at most its `seconds`. */
  readonly durations = boundsInSeconds.map((seconds) => ({ seconds, count: 0 }));
  totalSeconds = 0;

  count({ status, identity, snapshot }: Run): void {
    const seconds = Math.max(0, snapshot.context.now - identity.createdAt) / 1000;
    this.ended.set(status, (this.ended.get(status) ?? 0) + 1);
    this.totalSeconds += seconds;
    for (const bucket of this.durations) if (seconds <= bucket.seconds) bucket.count++;
  }
}

/** Both names are empty in the counters that the templates past the limit share. */
export interface TemplateCounters {
  workspace: string;
  templateId: string;
  outcomes: Outcomes;
  costCents: number;
}

/** Counts the runs that end on this node, in total and by template. Dry runs count only in the total. */
export class RunCounters {
  readonly total = new Outcomes();
  readonly byTemplate = new Map<string, TemplateCounters>();

  count(run: Run): void {
    this.total.count(run);
    if (!run.snapshot.context.dryRun) this.#countersOf(run).outcomes.count(run);
  }

  /** Cost is counted as it is spent, because a run that is retried ends twice with the same spending. */
  countCost(before: Run, after: Run): void {
    const cents = after.snapshot.context.costCents - before.snapshot.context.costCents;
    if (cents > 0) this.#countersOf(after).costCents += cents;
  }

  #countersOf({ identity: { workspace, template } }: Run): TemplateCounters {
    const hasOwn =
      this.byTemplate.size < maxTemplates || this.byTemplate.has(`${workspace}\n${template.definition.id}`);
    const names = hasOwn ? { workspace, templateId: template.definition.id } : { workspace: '', templateId: '' };
    const key = `${names.workspace}\n${names.templateId}`;
    const counters = this.byTemplate.get(key) ?? { ...names, outcomes: new Outcomes(), costCents: 0 };
    this.byTemplate.set(key, counters);
    return counters;
  }
}
