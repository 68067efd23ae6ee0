// Judges the evidence of one phase. It trusts what the bodies and the users wrote down, and holds the stored runs to it.
import { isDeepStrictEqual } from 'node:util';
import { hasEnded, type PipelineRun } from '../../machines/run.ts';
import type { Call, Evidence, Fault, Message, Receipt, Stall } from './evidence.ts';
import { type Step, type Template, templates } from './templates.ts';

/** The engine gives up on a step that was interrupted this often. */
const MAX_INTERRUPTIONS = 10;

/** One run, with all that is known about it. */
interface Case {
  run: PipelineRun;
  template: Template;
  receipt?: Receipt;
  calls: Call[];
  children: PipelineRun[];
}

type Findings = Iterable<string>;

const show = JSON.stringify;
const callsOf = ({ calls }: Case, step: Step) => calls.filter((call) => call.stepId === step.id);
const keptCall = ({ run, calls }: Case, stepId: string) => calls.find((call) => call.id === run.state[`by_${stepId}`]);
const statusOf = ({ run }: Case, step: Step) =>
  step.isInLoop
    ? run.state[`by_${step.id}`]
      ? 'completed'
      : 'pending'
    : run.steps.find(({ id }) => id === step.id)?.status;
const valuesOf = (messages: Message[], ...outcomes: Message['outcome'][]) =>
  messages.filter(({ outcome }) => outcomes.includes(outcome)).map(({ value }) => value);

export function groupBy<Item>(items: Item[], keyOf: (item: Item) => unknown) {
  const groups = new Map<unknown, Item[]>();
  for (const item of items) groups.get(keyOf(item))?.push(item) ?? groups.set(keyOf(item), [item]);
  return groups;
}

function casesOf({ runs, calls, receipts }: Evidence): Case[] {
  const callsByRun = groupBy(calls, (call) => call.runId);
  const receiptsByRun = groupBy(receipts, (receipt) => receipt.runId);
  const runsByParent = groupBy(runs, (run) => run.parentPipelineRunId);
  return runs.map((run) => ({
    // What an item's steps wrote is in its entry of the block's output.
    run: { ...run, state: Object.assign({}, run.state, ...((run.state.items ?? []) as object[])) },
    template: templates.find(({ id }) => id === run.templateId),
    receipt: receiptsByRun.get(run.id)?.[0],
    calls: callsByRun.get(run.id) ?? [],
    children: runsByParent.get(run.id) ?? [],
  }));
}

export const tally = (groups: Map<unknown, unknown[]>) =>
  [...groups].map(([key, all]) => `${all.length} ${key}`).join(', ');

type Starts = Pick<Evidence, 'receipts' | 'runs'> & { calls: Pick<Call, 'id' | 'runId'>[] };

export function* starts({ receipts, runs, calls }: Starts): Findings {
  const runsByKey = groupBy(runs, (run) => run.input.key);
  for (const { key, runId } of receipts) {
    const ids = (runsByKey.get(key) ?? []).map(({ id }) => id);
    if (runId === undefined) yield `the start of ${key} was never acknowledged`;
    else if (!isDeepStrictEqual(ids, [runId]))
      yield `${key} was given run ${runId}, and its stored runs are ${show(ids)}`;
  }
  const stored = new Set(runs.map(({ id }) => id));
  for (const call of calls) if (!stored.has(call.runId)) yield `${call.id} ran for ${call.runId}, which is not stored`;
}

/** A run may fail only because faults cut a body short: once if it is not idempotent, else again and again. */
function* ending(subject: Case, { faults, stalls, epoch, leaseMs, runs }: Evidence): Findings {
  const { run, template } = subject;
  const failedAsPlanned = template.failsAt && run.status === 'failed' && /as planned/.test(run.error);
  if (run.status === 'completed' && template.failsAt) yield `it completed, though ${template.failsAt} fails`;
  if (run.status === 'completed' || failedAsPlanned) {
    const left = template.steps.filter(
      (step) => step.id !== template.failsAt && statusOf(subject, step) !== 'completed',
    );
    if (left.length > 0) yield `it ${run.status} without ${left.map(({ id }) => id)}`;
    return;
  }
  if (run.status === 'cancelled' && template.concurrency?.onConflict === 'cancel') {
    const isRival = (other: PipelineRun) =>
      other.id !== run.id && other.templateId === run.templateId && other.input.lane === run.input.lane;
    if (
      !runs.some((other) => isRival(other) && other.createdAt <= run.finishedAt && !(other.finishedAt < run.createdAt))
    )
      yield 'no other run wanted its key';
    if (subject.calls.length > 0 && !keptCall(subject, 'report')) yield 'it was cancelled without its handler';
    return;
  }
  if (!hasEnded(run.status)) {
    yield `it is still ${run.status}: ${run.steps.map((step) => `${step.id} ${step.status}`).join(', ')}`;
    return;
  }

  const step = template.steps.find((each) => statusOf(subject, each) === 'failed');
  const [createdAt, endedAt] = [run.createdAt, run.finishedAt].map((date) => Date.parse(date) - epoch);
  // A lease that a fault has cost may run out after the fault is over.
  const since = (time: number, harms: Stall[]) =>
    harms.filter(({ from, to }) => from <= endedAt && to + leaseMs >= time);
  const harmful = faults.filter((fault) => !fault.excusesNothing);
  if (step?.extras?.idempotent === false && /idempotent/i.test(run.error)) {
    // With no call, the fault fell between the commit of the body's start and its first record.
    const [call] = callsOf(subject, step);
    const hitsIt = (fault: Stall) => !call || !fault.process || fault.process === call.process;
    if (since(call?.calledAt ?? createdAt, [...harmful, ...stalls]).some(hitsIt)) return;
  }
  if (/interrupted/i.test(run.error) && since(createdAt, harmful).length >= MAX_INTERRUPTIONS) return;
  yield `no fault explains why it is ${run.status}: ${run.error}`;
}

/** The two waits take the first two events that were committed. */
function* events({ run, receipt }: Case): Findings {
  if (!receipt || receipt.events.length === 0) return;
  const taken = [run.state.first, run.state.second].filter((value) => value !== undefined) as string[];
  const sent = valuesOf(receipt.events, 'acknowledged', 'unknown');
  if (new Set(taken).size < taken.length) yield `one event ended two waits: ${show(taken)}`;
  for (const value of taken) if (!sent.includes(value)) yield `it took ${show(value)}, which was refused or never sent`;
  for (const value of valuesOf(receipt.events, 'acknowledged')) {
    const wasSpare = taken.length === 2 && taken.every((other) => sent.indexOf(other) < sent.indexOf(value));
    if (!taken.includes(value) && !wasSpare) yield `${value} was acknowledged, and the run took ${show(taken)}`;
  }
}

function* answers({ run, receipt }: Case): Findings {
  const kept = run.state.ask as string | undefined;
  const sent = receipt?.answers ?? [];
  for (const value of valuesOf(sent, 'acknowledged')) {
    if (value !== kept) yield `${value} was acknowledged, and the gate holds ${show(kept)}`;
  }
  if (kept !== undefined && !valuesOf(sent, 'acknowledged', 'unknown').includes(kept)) {
    yield `the gate holds ${show(kept)}, which was refused or never sent`;
  }
}

function* reductions(subject: Case): Findings {
  const { run, template } = subject;
  const completed = template.steps.filter((step) => statusOf(subject, step) === 'completed');
  const total = completed.filter((step) => step.reducer === 'sum').length;
  const list = completed.filter((step) => step.reducer === 'append').map(({ id }) => id);
  const stored = { total: run.state.total ?? 0, list: ((run.state.list ?? []) as string[]).toSorted() };
  if (!isDeepStrictEqual(stored, { total, list: list.toSorted() })) {
    yield `its state has ${show(stored)}, and its completed steps make ${show({ total, list })}`;
  }
  for (const { id } of completed) {
    if (keptCall(subject, id)?.returnedAt === undefined) yield `no call of ${id} returned the result that it has`;
  }
}

/** Whatever a body was shown had been committed, so it must still be there at the end. */
function* lastingResults({ run, template, calls }: Case): Findings {
  for (const { id, stepId, saw } of calls) {
    for (const source of template.steps.find((step) => step.id === stepId)?.after ?? []) {
      if (!saw[`by_${source}`]) yield `${id} ran ${stepId} with no result from ${source}`;
    }
    for (const [key, value] of Object.entries(saw)) {
      if (run.state[key] !== value) yield `${id} saw ${key} = ${value}, which ended as ${run.state[key]}`;
    }
  }
}

/**
 * Calls that began after the call whose result was kept had returned. That is before the commit, which is before any
 * successor starts, so this is stricter than a comparison with either and takes no time from the engine.
 */
function lateCalls(subject: Case): Call[] {
  return subject.calls.filter((call) => call.calledAt > keptCall(subject, call.stepId)?.returnedAt);
}

/**
 * No engine can prevent a freeze between its last look at its lease and a body's first line. That can account for one
 * call: the first of that process, made at once when it thaws. Such calls are counted and shown, and fail nothing.
 */
function wasFrozenOnTheThreshold(call: Call, { faults, calls }: Evidence) {
  return faults.some(
    ({ kind, process, to }) =>
      kind === 'freeze' &&
      process === call.process &&
      call.calledAt - to < 100 &&
      call === calls.find((other) => other.process === process && other.calledAt >= to),
  );
}

function* reruns(subject: Case, evidence: Evidence): Findings {
  for (const call of lateCalls(subject)) {
    if (wasFrozenOnTheThreshold(call, evidence)) continue;
    const kept = keptCall(subject, call.stepId);
    yield `${call.id} began ${call.stepId} ${Math.round(call.calledAt - kept.returnedAt)} ms after ${kept.id} had done it`;
  }
}

function* singleCalls(subject: Case): Findings {
  for (const step of subject.template.steps.filter(({ extras }) => extras?.idempotent === false)) {
    const calls = callsOf(subject, step);
    if (calls.length > 1) yield `${step.id} was run by ${calls.map(({ id }) => id).join(' and ')}`;
  }
}

function* children({ run, children }: Case): Findings {
  const asked = (run.state.childIds ?? []) as string[];
  const stored = children.map(({ id }) => id);
  if (!isDeepStrictEqual(stored.toSorted(), asked.toSorted())) {
    yield `it asked for the children ${show(asked)}, and has ${show(stored)}`;
  } else if (asked.length > 0 && run.status === 'completed') {
    const states = asked.map((id) => children.find((child) => child.id === id)?.state);
    if (!isDeepStrictEqual(run.state.children, states)) yield "it was given something other than its children's states";
  }
}

function* sleeps({ run, calls }: Case): Findings {
  for (const call of calls.filter(({ saw }) => saw.by_nap)) {
    const earlyMs = (run.state.wakeOn as number) - call.calledOn;
    if (earlyMs > 0) yield `${call.id} began ${earlyMs} ms before the sleep was over`;
  }
}

/** The most runs of a template that were under way at once. A run is so at least while its kept calls span. */
function peakConcurrency(cases: Case[], template: Template) {
  const changes = cases
    .filter((subject) => subject.template === template)
    .flatMap((subject) => {
      const ends = template.steps.flatMap(({ id }) => keptCall(subject, id)?.returnedAt ?? []);
      if (ends.length === 0) return [];
      return [
        { at: subject.calls[0].calledAt, by: 1 },
        { at: Math.max(...ends), by: -1 },
      ];
    });
  let [open, most] = [0, 0];
  for (const { by } of changes.sort((a, b) => a.at - b.at)) {
    open += by;
    most = Math.max(most, open);
  }
  return most;
}

/** Gives each promise with its violations, and figures that show how hard the faults bit. */
export function check(evidence: Evidence) {
  const cases = casesOf(evidence);
  const inEachRun = (rule: (subject: Case, evidence: Evidence) => Findings) =>
    cases.flatMap((each) => [...rule(each, evidence)].map((text) => `${each.template.id} ${each.run.id}: ${text}`));
  const peaks = templates
    .filter((template) => template.maxParallelRuns)
    .map((template) => ({ id: template.id, limit: template.maxParallelRuns, peak: peakConcurrency(cases, template) }));
  const keyed = cases.filter(({ template }) => template.concurrency);
  const byKey = groupBy(keyed, ({ run }) => `${run.input.lane} of ${run.templateId}`);

  const violations: Record<string, string[]> = {
    'Every run ends, in a state that the faults explain': inEachRun(ending),
    'No acknowledged start is lost or doubled': [...starts(evidence)],
    'No acknowledged event is lost or taken twice': inEachRun(events),
    'No acknowledged answer is lost': inEachRun(answers),
    'No result is applied twice': inEachRun(reductions),
    'No result is replaced once a later step has seen it': inEachRun(lastingResults),
    'No committed step runs again': inEachRun(reruns),
    'No body that is not idempotent runs twice': inEachRun(singleCalls),
    'No child is lost or doubled': inEachRun(children),
    'No sleep ends early': inEachRun(sleeps),
    'No run limit is passed': peaks
      .filter(({ peak, limit }) => peak > limit)
      .map(({ id, peak, limit }) => `${peak} runs of ${id} were under way at once, and its limit is ${limit}`),
    'No two runs hold one key at once': [...byKey]
      .filter(([, holders]) => peakConcurrency(holders, holders[0].template) > 1)
      .map(([key]) => `two runs were under way at once with the key ${key}`),
    'No node ends by itself or gives an unexpected status': evidence.surprises,
  };

  const { faults, calls, runs, receipts } = evidence;
  // A call that never returned lasted until its process ended.
  const caughtABody = ({ process, from }: Fault) =>
    calls.some(
      (call) =>
        (process ? call.process === process : call.returnedAt !== undefined) &&
        call.calledAt <= from &&
        !(call.returnedAt < from),
    );
  const messages = receipts.flatMap((receipt) => [...receipt.events, ...receipt.answers]);
  const onThreshold = cases.flatMap(lateCalls).filter((call) => wasFrozenOnTheThreshold(call, evidence));
  const figures = {
    Faults: `${faults.length} (${tally(groupBy(faults, (fault) => fault.kind))})`,
    'Faults that fell while a body was executing there': faults.filter(caughtABody).length,
    'Runs, with children': `${runs.length} (${tally(groupBy(runs, (run) => run.status))})`,
    'Events and answers': tally(groupBy(messages, (message) => message.outcome)),
    'Calls of bodies': calls.length,
    'Calls that repeated an interrupted one': calls.length - groupBy(calls, (call) => call.runId + call.stepId).size,
    'Late calls that a freeze just before the first line may explain':
      onThreshold.map(({ id, runId, stepId }) => `${id} (${stepId} of ${runId})`).join(', ') || 0,
    'Interrupted runs that only a lack of CPU time explains': cases.filter(
      (each) => [...ending(each, { ...evidence, stalls: [] })].length > [...ending(each, evidence)].length,
    ).length,
    'Most runs at once under a limit': peaks.map(({ peak, limit }) => `${peak} of ${limit}`).join(', '),
  };
  return { violations, figures };
}
