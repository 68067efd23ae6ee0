// Drives the core as an actor would, with no database, no timers and no bodies.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { nextTimer } from '../../machines/chart/chart.ts';
import { compileChart } from '../../machines/chart/compile.ts';
import { isOpen, recordOf } from '../../machines/chart/context.ts';
import { statesFrom } from '../../machines/chart/contributions.ts';
import type { Fork, JournalEntry } from '../../machines/chart/events.ts';
import { keptContributions, keptRecords } from '../../machines/chart/fork.ts';
import { JournalDigest } from '../../machines/chart/journal-digest.ts';
import type { Wait } from '../../machines/chart/wait.ts';
import { defaultLimits } from '../../machines/limits.ts';
import { loadTemplate } from '../../machines/template/load.ts';
import type { AttemptResult } from '../../runtime/core/attempt-result.ts';
import { type Circumstances, type Decision, decide, needsJournal, type RunMail } from '../../runtime/core/decide.ts';
import { newRun } from '../../runtime/core/new-run.ts';
import type { Run } from '../../runtime/core/run.ts';
import { TemplateVersion } from '../../runtime/core/template-version.ts';
import { randomGraph, routeKeys, templateOf } from '../support/random-graph.ts';

export const noMail: RunMail = { reports: [], commands: [], inbox: [] };

export interface TakenTurn extends Decision {
  before: Run;
  mail: RunMail;
  circumstances: Circumstances;
}

function versionOf(template: object, bodies): TemplateVersion {
  const { definition } = loadTemplate({ id: 'simulated', ...template }, { bodies, limits: defaultLimits });
  return new TemplateVersion(definition, 1, compileChart(definition, bodies), bodies);
}

/** One run and all the turns that it has taken. */
export class Simulation {
  readonly turns: TakenTurn[] = [];
  readonly journal: JournalEntry[] = [];
  run: Run;
  now: number;

  /** The template is a written one, or for a fork the version that its original runs on. */
  constructor(template: object, bodies, input = {}, fork?: Fork, now = 1_000_000) {
    this.now = now;
    const { run, created } = newRun({
      workspace: 'default',
      id: 'run',
      template: template instanceof TemplateVersion ? template : versionOf(template, bodies),
      parentId: null,
      rootId: 'run',
      lineage: { depth: 0, callers: [] },
      createdAt: this.now,
      input,
      dryRun: false,
      eventType: 'manual',
      fork,
    });
    this.run = run;
    this.take({ created });
  }

  /** Lets a queued run start. */
  start(): void {
    this.run = { ...this.run, status: 'running' };
    this.take({});
  }

  fork(fromStep: string | undefined): Simulation {
    const { identity, snapshot } = this.run;
    const { scopes } = identity.template.chart;
    const [{ records, contributions, seed }, whole] = [this.#digest('fork'), this.journal].map((journal) => {
      const original = { scopes, run: snapshot, journal };
      const records = keptRecords(original, scopes, snapshot.context.entry, fromStep ? [fromStep] : []);
      const contributions = keptContributions(original, scopes, records, () => false);
      return { records, contributions, seed: statesFrom(scopes, records, contributions) };
    });
    assert.deepEqual(seed, whole.seed);
    const fork = JSON.parse(JSON.stringify({ runId: identity.id, fromStep, ...records, contributions }));
    return new Simulation(identity.template, undefined, snapshot.context.input, fork, this.now);
  }

  take(given: Partial<RunMail>): void {
    const mail = {
      ...noMail,
      journal: needsJournal(given.commands ?? [], given.inbox ?? []) ? this.#digest('retry') : [],
      ...given,
    };
    const circumstances = {
      now: this.now,
      limits: defaultLimits,
      nodeId: 'node',
      acceptsRuns: true,
      isHandingOver: false,
    };
    const decision = decide(this.run, mail, circumstances);
    this.turns.push({ ...decision, before: this.run, mail, circumstances });
    const seedOf = ({ plan }: Decision) => plan.entries.find((entry) => entry.type === 'run.retried')?.seed;
    if (seedOf(decision))
      assert.deepEqual(seedOf(decision), seedOf(decide(this.run, { ...mail, journal: this.journal }, circumstances)));
    this.journal.push(...decision.plan.entries);
    this.run = decision.plan.after;
  }

  /** Gives what an engine would read of the journal if every value were large. It must lead to the same seed. */
  #digest(purpose: 'retry' | 'fork'): JournalEntry[] {
    const outline = new JournalDigest(this.run.identity.template.chart.scopes, this.run.snapshot, 0);
    for (const entry of this.journal) outline.add(entry);
    const whole = outline.withLastingValues(purpose);
    for (const entry of this.journal) whole?.add(entry);
    return (whole ?? outline).entries;
  }
}

const number = fc.noBias(fc.nat(999));
const move = fc.record({ step: number, kind: number });
type Move = { step: number; kind: number };

/** A random graph whose steps may retry and time out, with the random mail of each of its turns. */
export const randomHistory = fc
  .record({
    graph: randomGraph,
    policies: fc.array(number, { minLength: 20, maxLength: 20 }),
    turns: fc.array(fc.record({ moves: fc.array(move, { maxLength: 3 }), accident: number }), {
      maxLength: 25,
      size: 'max',
    }),
  })
  .map(({ graph, policies, turns }) => {
    const steps = templateOf(graph, 'test.body').steps.map((step, index) => withPolicy(step, policies[index]));
    return { template: { steps }, turns };
  });

function withPolicy(step, drawn: number) {
  if (!step.config) return step;
  const retryPolicy = { maxAttempts: 1 + (drawn % 3), initialDelayMs: 100 };
  return { ...step, config: { ...step.config, retryPolicy, timeoutMs: drawn % 5 === 0 ? 5000 : undefined } };
}

const declaredBodies = new Map([['test.body', {}]]);

export function simulate({ template, turns }): Simulation {
  const simulation = new Simulation(template, declaredBodies);
  for (const { moves, accident } of turns) {
    const { run } = simulation;
    simulation.now = (accident % 4 === 0 && nextTimer(run.snapshot)?.dueAt) || simulation.now + 1;
    const mail = mailFor(run, moves, simulation.now);
    if (run.status === 'failed' || run.status === 'cancelled') mail.commands.push({ type: 'retry' });
    else if (accident % 29 === 1) mail.commands.push({ type: 'cancel' });
    simulation.take(accident % 13 === 2 ? { ownerDied: true } : mail);
  }
  return simulation;
}

/** Gives mail for the run's open steps. Two moves may pick one step, in which case the second comes too late. */
function mailFor({ identity, snapshot, seq }: Run, moves: Move[], now: number) {
  const mail = { reports: [], commands: [], inbox: [] };
  const open = identity.template.chart.steps.all.filter((step) => isOpen(recordOf(snapshot.context, step)));
  const signal = (message) => mail.inbox.push({ id: mail.inbox.length, at: now, wantsReply: false, message });
  for (const { step: drawn, kind } of open.length > 0 ? moves : []) {
    const step = open[drawn % open.length];
    const { call, began, wait } = recordOf(snapshot.context, step);
    const from = { step: step.id, call };
    if (kind % 23 === 0) mail.commands.push({ type: 'kill', step: step.id });
    else if (call !== undefined && step.timeoutMs && !began) mail.reports.push({ type: 'began', ...from });
    else if (call !== undefined)
      mail.reports.push({
        type: 'ended',
        ...from,
        at: now,
        result: resultFor(step, kind, now, `task-${seq}-${drawn}`),
      });
    else if (wait?.kind === 'answer')
      mail.commands.push({ type: 'submit', step: step.id, output: 'done', actor: null });
    else if (wait?.kind === 'event') signal({ type: 'sent', event: { type: wait.eventType, data: 'done' } });
    else if (wait?.kind === 'tasks')
      signal({ type: 'taskEnded', step: step.index, outcome: { id: wait.ids[0], output: 'done' } });
  }
  return mail;
}

function resultFor({ id: step, kind }, drawn: number, now: number, taskId: string): AttemptResult {
  const waits: Wait[] = [
    { kind: 'answer', deadline: now + 60_000 },
    { kind: 'event', eventType: step },
    { kind: 'time', deadline: now + 50 },
    { kind: 'tasks', ids: [taskId] },
  ];
  const wait = waits[drawn % 10];
  if (wait) return { type: 'step.suspended', step, wait };
  if (drawn % 10 === 4) return { type: 'step.failed', step, error: 'It broke', retry: true };
  const route = kind === 'router' ? routeKeys[drawn % 3] : undefined;
  return { type: 'completed', completion: { step, writes: { [step]: 'done' }, route }, endsRun: false };
}
