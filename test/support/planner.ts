/**
 * The scheduling rules, written as plainly as they can be, as an oracle for the compiled statechart.
 * It shares no code with the engine: it applies every rule to every step until nothing changes.
 * This file plans one list of sibling steps. `block-planner.ts` adds blocks, loops and handlers around it.
 */

export interface PlannedEdge {
  sourceStepIds: string[];
  routeKey?: string;
}

export interface PlannedStep {
  id: string;
  kind: 'trigger' | 'listen' | 'forEach' | 'router' | 'join' | 'terminal';
  edges: PlannedEdge[];
  continueOnFail?: boolean;
  hasUnknownBody?: boolean;
  /** It runs only if that step has, or has not, completed by the time that this one would start. */
  runWhen?: { stepId: string; hasCompleted: boolean };
}

/** A `guard` is a failure that nothing tolerates. A false `if` gives `skipped`, or `waived` if the step is optional. */
export type Ending =
  { type: 'ok' | 'failed' | 'guard' | 'terminal' | 'skipped' | 'waived' } | { type: 'route'; route: string };

type Status = 'pending' | 'open' | 'completed' | 'failed' | 'skipped' | 'cancelled';

export class Planner {
  runStatus: 'open' | 'completed' | 'failed' | 'cancelled' = 'open';
  /** Terminals that can no longer hold though a source is still unsettled. No rule says how soon they show as skipped. */
  doomedTerminals: string[] = [];
  readonly #steps: PlannedStep[];
  readonly #status = new Map<string, Status>();
  readonly #routes = new Map<string, string>();
  /** These steps did not complete, and the steps after them go on all the same. */
  readonly #tolerated = new Set<string>();

  /** The steps come with sources first. */
  constructor(steps: PlannedStep[], entryId: string) {
    const ignored = new Set<string>();
    for (const { id, kind, edges } of steps) {
      const sources = edges.flatMap((edge) => edge.sourceStepIds);
      const onlyOthersLeadHere = sources.length > 0 && sources.every((source) => ignored.has(source));
      if (kind === 'trigger' ? id !== entryId : onlyOthersLeadHere) ignored.add(id);
      this.#status.set(id, ignored.has(id) ? 'skipped' : 'pending');
    }
    this.#status.set(entryId, 'completed');
    this.#steps = steps.map((step) => ({
      ...step,
      edges: step.edges.length === 0 ? [{ sourceStepIds: [entryId] }] : without(ignored, step.edges),
    }));
    this.#advance();
  }

  get statuses(): Record<string, Status> {
    return Object.fromEntries(this.#status);
  }

  get open(): PlannedStep[] {
    return this.#steps.filter(({ id }) => this.#status.get(id) === 'open');
  }

  get completedBodies(): string[] {
    const bodies = this.#steps.filter(({ kind }) => kind !== 'trigger' && kind !== 'terminal');
    return bodies.map(({ id }) => id).filter((id) => this.#status.get(id) === 'completed');
  }

  finish(step: PlannedStep, ending: Ending): void {
    const statuses = { failed: 'failed', guard: 'failed', skipped: 'skipped', waived: 'skipped' };
    this.#status.set(step.id, statuses[ending.type] ?? 'completed');
    if (ending.type === 'route') this.#routes.set(step.id, ending.route);
    if (ending.type === 'waived' || (ending.type === 'failed' && step.continueOnFail)) this.#tolerated.add(step.id);

    if (ending.type === 'terminal') this.#end('completed');
    else if (!this.#settled(step.id)) this.#end('failed');
    else this.#advance();
  }

  cancel(): void {
    this.#end('cancelled');
  }

  routeOf(id: string): string | undefined {
    return this.#routes.get(id);
  }

  /** Makes these steps pending, with all that follows them. Returns the ids of those that follow. */
  forget(ids: string[]): string[] {
    const following: string[] = [];
    for (const { id, edges } of this.#steps) {
      const sources = edges.flatMap((edge) => edge.sourceStepIds).filter((source) => source !== id);
      if (sources.some((source) => ids.includes(source) || following.includes(source))) following.push(id);
    }
    for (const id of [...ids, ...following]) {
      this.#status.set(id, 'pending');
      this.#routes.delete(id);
      this.#tolerated.delete(id);
    }
    return following;
  }

  retry(): void {
    for (const { id } of this.#steps) if (!this.#settled(id)) this.#status.set(id, 'pending');
    this.runStatus = 'open';
    this.#advance();
  }

  #advance(): void {
    for (let changed = true; changed; ) {
      changed = false;
      for (const step of this.#steps) {
        if (this.#status.get(step.id) !== 'pending') continue;
        const status = step.kind === 'terminal' ? this.#terminalStatus(step) : this.#bodyStatus(step);
        this.#status.set(step.id, status);
        changed ||= status !== 'pending';
      }
    }
    this.doomedTerminals = this.#steps
      .filter(({ id, kind }) => kind === 'terminal' && this.#skipped(id))
      .filter(({ edges }) => edges.some((edge) => !edge.sourceStepIds.every((id) => this.#settled(id))))
      .map(({ id }) => id);
    const reachedTerminal = this.#steps.some(({ id, kind }) => kind === 'terminal' && this.#passed(id));
    if (reachedTerminal || this.open.length === 0) this.#end('completed');
  }

  #bodyStatus({ kind, edges, runWhen, hasUnknownBody }: PlannedStep): Status {
    const sources = edges.flatMap((edge) => edge.sourceStepIds);
    if (kind === 'join') {
      if (!sources.every((id) => this.#settled(id))) return 'pending';
    } else {
      if (sources.some((id) => this.#skipped(id)) || edges.some((edge) => this.#routedAway(edge))) return 'skipped';
      if (!sources.every((id) => this.#passed(id))) return 'pending';
    }
    const isWanted = !runWhen || (this.#status.get(runWhen.stepId) === 'completed') === runWhen.hasCompleted;
    return isWanted && !hasUnknownBody ? 'open' : 'skipped';
  }

  #terminalStatus({ edges }: PlannedStep): Status {
    const alive = edges.filter(
      (edge) => !this.#routedAway(edge) && !edge.sourceStepIds.every((id) => this.#skipped(id)),
    );
    if (alive.length === 0) return 'skipped';
    return alive.some((edge) => edge.sourceStepIds.every((id) => this.#settled(id))) ? 'completed' : 'pending';
  }

  #routedAway({ sourceStepIds: [router = ''], routeKey }: PlannedEdge): boolean {
    return routeKey !== undefined && this.#settled(router) && this.#routes.get(router) !== routeKey;
  }

  #passed(id: string): boolean {
    return this.#status.get(id) === 'completed' || this.#tolerated.has(id);
  }

  #skipped(id: string): boolean {
    return this.#status.get(id) === 'skipped' && !this.#tolerated.has(id);
  }

  #settled(id: string): boolean {
    return this.#passed(id) || this.#skipped(id);
  }

  #end(status: 'completed' | 'failed' | 'cancelled'): void {
    for (const { id } of this.open) this.#status.set(id, 'cancelled');
    this.runStatus = status;
  }
}

/** An ignored source is dropped from its edge, and an ignored router takes its key along. */
function without(ignored: Set<string>, edges: PlannedEdge[]): PlannedEdge[] {
  return edges
    .map(({ sourceStepIds, routeKey }) => ({
      sourceStepIds: sourceStepIds.filter((id) => !ignored.has(id)),
      routeKey: ignored.has(sourceStepIds[0] ?? '') ? undefined : routeKey,
    }))
    .filter((edge) => edge.sourceStepIds.length > 0);
}
