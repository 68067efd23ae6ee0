import type { StepChange } from '../../machines/chart/changes.ts';
import { changedSteps } from '../../machines/chart/changes.ts';
import type { IndexedStep } from '../../machines/chart/chart-step.ts';
import type { StepRecord } from '../../machines/chart/context.ts';
import type { JournalEntry } from '../../machines/chart/events.ts';
import type { StepInstance } from '../../machines/chart/frame.ts';
import { rootFrame } from '../../machines/chart/frame.ts';
import { TaskList, type TrackedTask } from '../../machines/chart/task-list.ts';
import type { Spawn, TaskOutcome } from '../../machines/chart/wait.ts';
import type { Commit, NewRun, WaitRow } from '../../machines/commit.ts';
import { unclaimed } from '../../machines/commit.ts';
import { hasEnded } from '../../machines/run.ts';
import { budgetCrossedData, runEndedRow } from './end-events.ts';
import { gateEventsOf } from './gate-events.ts';
import type { Signal } from './messages.ts';
import { newRun } from './new-run.ts';
import { noticeRowsOf } from './notices.ts';
import type { Run } from './run.ts';
import { replayCostOf, roughSizeOf, startersOf } from './run.ts';
import { newRowOf, rowOf } from './run-row.ts';
import type { TemplateVersion } from './template-version.ts';
import type { Turn } from './turn.ts';

/** A snapshot up to this size is saved whenever its run begins to wait, so that waking it replays nothing. */
const smallCheckpoint = 32 * 1024;

type ChildSpawn = Extract<Spawn, { kind: 'child' }>;

/** Works out what a turn must write, from what differs between the snapshots before and after it. */
export class CommitPlan {
  readonly commit: Commit = {};
  /** The run as it will be once this commit is stored. */
  readonly after: Run;
  /** The steps whose records have changed. */
  readonly changed: StepChange[];
  readonly children: { step: IndexedStep; spawn: ChildSpawn }[] = [];
  readonly signals: { recipient: string; signal: Signal }[] = [];
  /** The rough size of the rows, which decides how many commits share a statement. */
  bytes = 0;
  /** The rough size of the run's snapshot. */
  readonly snapshotBytes: number;
  readonly #turn: Turn;

  constructor(turn: Turn, owner: string | null) {
    const { before, snapshot, status } = turn;
    const { template } = before.identity;
    this.#turn = turn;

    const entries = turn.entries.length > 0 ? JSON.stringify(turn.entries) : undefined;
    const replayCost = before.replayCost + replayCostOf(turn.entries.length, entries?.length ?? 0);
    // A checkpoint is written once replaying would cost twice as much as reading one, so its cost per step is constant.
    const size = roughSizeOf(snapshot, template.chart);
    this.snapshotBytes = size;
    const due =
      hasEnded(status) || replayCost > 2 * Math.max(size, smallCheckpoint) || (!owner && size <= smallCheckpoint);
    const checkpoint = due && replayCost > 0 ? template.chart.save(snapshot) : undefined;
    this.bytes = (entries?.length ?? 0) + (checkpoint?.length ?? 0);
    this.after = {
      identity: turn.warnings ? { ...before.identity, warnings: turn.warnings } : before.identity,
      snapshot,
      status,
      owner,
      version: before.version + 1,
      seq: turn.seq,
      logSeq: before.logSeq + turn.logs.length,
      replayCost: due ? 0 : replayCost,
    };
    if (before.version === 0) this.commit.started = [this.#newRow(this.after, entries, checkpoint)];
    else this.commit.updated = [rowOf(this.after, entries, checkpoint, turn.warnings)];

    this.changed = changedSteps(template.chart.scopes, before.snapshot, snapshot);
    for (const change of this.changed) this.#compare(change);
    if (turn.logs.length > 0) this.#addLogs();
    this.#signalParent();
    if (snapshot.context.dryRun) return;
    const gates = gateEventsOf(turn);
    for (const { type, data } of gates) {
      const { lineage } = before.identity;
      this.add('ended', { type, templateId: template.definition.id, depth: lineage.depth, data: JSON.stringify(data) });
    }
    if (turn.notify.length > 0) for (const row of noticeRowsOf(turn, gates)) this.add('notices', row);
    if (turn.crossedBudget) {
      this.add('ended', {
        ...runEndedRow(this.after),
        type: 'BudgetThresholdCrossed',
        data: budgetCrossedData(this.after),
      });
    }
    if (hasEnded(status) && !hasEnded(before.status))
      this.add('ended', { type: 'RunEnded', ...runEndedRow(this.after) });
  }

  get entries(): readonly JournalEntry[] {
    return this.#turn.entries;
  }

  get returnedCalls(): readonly StepInstance[] {
    return this.#turn.returnedCalls;
  }

  /** Adds the rows of the child runs in `children`. The caller reads their templates, which the core cannot do. */
  addChildren(templateOf: (spawn: ChildSpawn) => TemplateVersion): void {
    const { workspace, id, rootId, lineage, template: caller } = this.after.identity;
    for (const { step, spawn } of this.children) {
      const { run, created } = newRun({
        workspace,
        id: spawn.id,
        template: templateOf(spawn),
        parentId: id,
        rootId,
        lineage: {
          depth: lineage.depth + 1,
          callers: [caller.definition.id, ...lineage.callers],
          step: step.id,
          startedBy: lineage.startedBy,
          starters: startersOf(this.after),
        },
        createdAt: this.#turn.now,
        input: spawn.input,
        dryRun: this.after.snapshot.context.dryRun,
        local: this.after.snapshot.context.local,
        eventType: 'manual',
      });
      const committed = { ...run, version: 1, owner: run.status === 'queued' ? null : unclaimed };
      this.add('children', this.#newRow(committed, JSON.stringify([created]), undefined));
    }
  }

  add<Part extends Exclude<keyof Commit, 'started' | 'updated'>>(
    part: Part,
    row: Omit<NonNullable<Commit[Part]>[number], 'workspace' | 'runId'>,
  ): void {
    const { workspace, id: runId } = this.#turn.identity;
    this.commit[part] ??= [];
    (this.commit[part] as object[]).push({ workspace, runId, ...row });
  }

  #compare(change: StepChange): void {
    const { frame, step, earlier: before, record: after } = change;
    if (before.wait === after.wait && before.tasks === after.tasks) return;

    const tasks = TaskList.of(after.tasks).changesSince(TaskList.of(before.tasks));
    const waitsBefore = waitsOf(frame, step, before, tasks.before);
    const waitsAfter = waitsOf(frame, step, after, tasks.after);
    for (const [key, row] of waitsBefore) if (!waitsAfter.has(key)) this.add('waitsEnded', row);
    for (const [key, row] of waitsAfter) if (!waitsBefore.has(key)) this.add('waitsBegun', row);

    const [openBefore, openAfter] = [openSpawns(tasks.before), openSpawns(tasks.after)];
    for (const [id, spawn] of openAfter) if (!openBefore.has(id)) this.#launch(step, spawn, after.attempts ?? 1);
    if (openBefore.size === 0) return;
    const ended = new Set(this.#turn.entries.flatMap((entry) => (entry.type === 'task.ended' ? entry.outcome.id : [])));
    for (const [id, spawn] of openBefore) if (!openAfter.has(id) && !ended.has(id)) this.#close(change, spawn);
  }

  #launch(step: IndexedStep, spawn: Spawn, attempt: number): void {
    if (spawn.kind === 'child') this.children.push({ step, spawn });
    else
      this.add('tasksOpened', {
        id: spawn.id,
        stepId: JSON.stringify(step.id),
        attempt,
        assignee: spawn.request.assignee as string | undefined,
        request: JSON.stringify(spawn.request),
      });
  }

  /** Closes a task or child run that has not ended by itself, because its step was answered or its attempt has ended. */
  #close({ frame, step }: StepChange, { kind, id }: Spawn): void {
    const { entries } = this.#turn;
    if (kind === 'child') {
      this.#send(id, { type: 'parentLeft' });
      return;
    }
    const answer = entries.find(
      (entry) => entry.type === 'step.answered' && entry.step === step.id && (entry.frame ?? rootFrame) === frame,
    );
    if (answer?.type !== 'step.answered') this.add('tasksClosed', { id, status: 'cancelled' });
    else this.add('tasksClosed', { id, status: 'completed', outcome: JSON.stringify({ id, output: answer.output }) });
  }

  #addLogs(): void {
    let seq = this.#turn.before.logSeq;
    for (const { frame = rootFrame, step, attempt, call, stream, text, at } of this.#turn.logs) {
      this.add('logs', {
        seq: ++seq,
        frame,
        step: this.#turn.instance(frame, step).step.number,
        attempt,
        call,
        stream,
        text: JSON.stringify(text),
        at,
      });
      this.bytes += text.length;
    }
  }

  #signalParent(): void {
    const { before, snapshot, status } = this.#turn;
    const { id, parentId, lineage, template } = before.identity;
    const { step } = lineage;
    if (parentId === null || step === undefined) return;
    for (const entry of this.#turn.entries) {
      if (entry.type === 'step.cost')
        this.#send(parentId, { type: 'spent', step, cents: entry.cents, tokens: entry.tokens });
    }
    if (!hasEnded(status) || hasEnded(before.status)) return;
    const child = `The child run ${id} of "${template.definition.id}"`;
    const error = status === 'failed' ? `${child} failed. ${snapshot.context.error}` : `${child} was cancelled`;
    const outcome: TaskOutcome =
      status === 'completed' ? { id, output: snapshot.context.state.toJSON() } : { id, error };
    this.#send(parentId, { type: 'childEnded', step, outcome });
  }

  #send(recipient: string, signal: Signal): void {
    const message = JSON.stringify(signal);
    this.bytes += message.length;
    this.signals.push({ recipient, signal });
    this.add('sent', { recipient, message });
  }

  #newRow(run: Run, entries: string | undefined, checkpoint: string | undefined): NewRun {
    const row = newRowOf(run, entries, checkpoint);
    this.bytes += row.input.length;
    return row;
  }
}

const isInProgress = ({ started, outcome }: TrackedTask): boolean => started && !outcome;

function openSpawns(tasks: readonly TrackedTask[]): Map<string, Spawn> {
  return new Map(tasks.filter(isInProgress).flatMap(({ id, spawn }) => (spawn ? [[id, spawn]] : [])));
}

function waitsOf(
  frame: string,
  { number: step }: IndexedStep,
  { wait, since = 0 }: StepRecord,
  tasks: readonly TrackedTask[],
): Map<string, Omit<WaitRow, 'workspace' | 'runId'>> {
  // A child run needs no row, because it knows its parent.
  const named = tasks.filter((task) => isInProgress(task) && task.spawn?.kind !== 'child');
  const rows: Omit<WaitRow, 'workspace' | 'runId'>[] = named.map(({ id }) => ({
    frame,
    step,
    kind: 'task',
    name: id,
    since,
  }));
  if (wait?.kind === 'event')
    rows.push({
      frame,
      step,
      kind: wait.kind,
      name: wait.eventType,
      since: wait.since,
      match: JSON.stringify(wait.match),
    });
  else if (wait) rows.push({ frame, step, kind: wait.kind, name: '', since: wait.since });
  return new Map(rows.map((row) => [`${row.kind} ${row.name}`, row]));
}
