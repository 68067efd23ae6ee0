// Judges the evidence of the phase with workers. It trusts what the scripts and the users wrote down.
import { hasEnded } from '../../../machines/run.ts';
import { groupBy, starts, tally } from '../checker.ts';
import type { Receipt, Stall } from '../evidence.ts';
import type { Evidence, Execution } from './evidence.ts';
import { type Step, type Template, templates } from './templates.ts';

/** The engine gives up on a step or a block that was interrupted this often. */
const MAX_INTERRUPTIONS = 10;

/** One run, with all that is known about it. */
interface Case {
  run: Evidence['runs'][number];
  template: Template;
  receipt?: Receipt;
  executions: Execution[];
}

type Findings = Iterable<string>;

const show = JSON.stringify;
const executionsOf = ({ executions }: Case, name: string) => executions.filter(({ step }) => step === name);

/** Gives the ids that the state holds as a step's results. */
function resultsOf({ run: { state } }: Case, name: string): string[] {
  const [, id, item] = name.match(/^(\D+)(\d*)$/);
  return (item ? state.items?.[item] : state)?.[`by_${id}`] ?? [];
}

const keptExecution = (subject: Case, name: string) =>
  executionsOf(subject, name).find(({ id }) => id === resultsOf(subject, name).at(-1));

/** Gives the executions of a step, and of the steps that start again with it. */
function executionsAround(subject: Case, step: Step): Execution[] {
  const together = subject.template.steps.filter((other) => other === step || (step.pin && other.pin === step.pin));
  return subject.executions.filter((execution) => together.some(({ name }) => name === execution.step));
}

/** Gives what may have cost a step its worker between two times. Without `workers`, it may have been any worker. */
function harmsBetween(evidence: Evidence, since: number, until: number, workers?: string[]): Stall[] {
  const { faults, stalls, workerTimeoutMs } = evidence;
  // A call that a worker claimed before it was frozen may begin after it has thawed.
  return [...faults.filter((fault) => !fault.excusesNothing), ...stalls].filter(
    ({ process, from, to }) =>
      from <= until && to + workerTimeoutMs / 2 >= since && (!process || !workers || workers.includes(process)),
  );
}

function* ending(subject: Case, evidence: Evidence): Findings {
  const { run, template } = subject;
  if (!hasEnded(run.status)) {
    const steps = run.steps.map(({ id, status, remote }) => `${id} ${status}${remote ? ` ${show(remote)}` : ''}`);
    yield `it is still ${run.status}: ${steps.join(', ')}`;
    return;
  }
  if (run.status === (template.cancelAt ? 'cancelled' : 'completed')) {
    const left = template.steps.filter(({ name }) => name !== template.cancelAt && !keptExecution(subject, name));
    if (left.length > 0) yield `it is ${run.status} without a result of ${left.map(({ name }) => name)}`;
    return;
  }
  const [createdAt, endedAt] = [run.createdAt, run.finishedAt].map((date) => Date.parse(date) - evidence.epoch);
  const once = template.steps.find(({ isOnce }) => isOnce);
  if (once && /idempotent/.test(run.error)) {
    // With no execution, the fault fell between the claim and the script's first line.
    const [execution] = executionsOf(subject, once.name);
    const workers = execution && [execution.worker];
    if (harmsBetween(evidence, execution?.beganAt ?? createdAt, endedAt, workers).length > 0) return;
  }
  const gaveUp = run.error?.includes(`${MAX_INTERRUPTIONS} times`);
  if (gaveUp && harmsBetween(evidence, createdAt, endedAt).length >= MAX_INTERRUPTIONS) return;
  yield `no fault explains why it is ${run.status}: ${run.error}`;
}

function* repeats(subject: Case, evidence: Evidence): Findings {
  for (const step of subject.template.steps) {
    const [, ...later] = executionsOf(subject, step.name);
    const around = executionsAround(subject, step);
    for (const { id, beganAt } of later) {
      const workers = around.filter((other) => other.beganAt <= beganAt).map(({ worker }) => worker);
      if (harmsBetween(evidence, around[0].beganAt, beganAt, workers).length === 0)
        yield `${id} repeated ${step.name}, though no worker that had it was harmed`;
    }
  }
}

function* singleExecutions(subject: Case): Findings {
  for (const { name } of subject.template.steps.filter(({ isOnce }) => isOnce)) {
    const ids = executionsOf(subject, name).map(({ id }) => id);
    if (ids.length > 1) yield `${name} was run by ${ids.join(' and ')}`;
  }
}

/** A step's result is that of its last execution, unless a frozen worker began a call late that it had lost meanwhile. */
function* results(subject: Case, { faults }: Evidence): Findings {
  for (const { name } of subject.template.steps) {
    const ids = resultsOf(subject, name);
    if (ids.length === 0) continue;
    if (ids.length > 1) yield `${name} has the results ${show(ids)}`;
    const kept = keptExecution(subject, name);
    if (!kept?.endedAt) {
      yield `no execution of ${name} ended with the result that it has`;
      continue;
    }
    for (const { id, worker, beganAt } of executionsOf(subject, name)) {
      const wasFrozen = faults.some(
        ({ kind, process, from, to }) =>
          kind === 'long freeze' && process === worker && from < kept.beganAt && to > kept.beganAt && to < beganAt,
      );
      if (beganAt > kept.beganAt && !wasFrozen) yield `${name} has the result of ${kept.id}, though ${id} began later`;
    }
  }
}

function* files(subject: Case): Findings {
  for (const { name, needs = [] } of subject.template.steps) {
    const kept = keptExecution(subject, name);
    for (const source of kept ? needs : []) {
      const expected = resultsOf(subject, source).at(-1);
      if (!expected || kept.saw[source] !== expected)
        yield `${kept.id} ran ${name} with the file of ${kept.saw[source] ?? 'nobody'}, and ${source} was ${expected}`;
    }
  }
}

function* approvals(subject: Case): Findings {
  const { run, template, receipt } = subject;
  if (!template.gateShows || run.status !== 'completed') return;
  const { reason } = (run.state.gate ?? {}) as { reason?: string };
  const shown = resultsOf(subject, template.gateShows).at(-1);
  if (!reason?.includes(`"${shown}"`)) yield `it completed with the work of ${shown}, and the approval of ${reason}`;
  else if (!receipt?.answers.some(({ value, outcome }) => value === reason && outcome !== 'refused'))
    yield `its approval of ${reason} was refused or never sent`;
}

function* logs(subject: Case): Findings {
  const lines = subject.run.log.split('\n');
  for (const { id, step } of subject.executions) {
    const isKept = keptExecution(subject, step)?.id === id;
    for (const line of [`began ${id}`, `ended ${id}`]) {
      const times = lines.filter((each) => each === line).length;
      if (times > 1 || (isKept && times === 0)) yield `its log has "${line}" ${times} times`;
    }
  }
}

/** Gives each promise with its violations, and figures that show how hard the faults bit. */
export function checkWorkers(evidence: Evidence) {
  const { runs, receipts, executions, faults, leftBehind } = evidence;
  const executionsByRun = groupBy(executions, ({ runId }) => runId);
  const cases = runs.map((run) => ({
    run,
    template: templates.find(({ id }) => id === run.templateId),
    receipt: receipts.find(({ runId }) => runId === run.id),
    executions: executionsByRun.get(run.id) ?? [],
  }));
  const inEachRun = (rule: (subject: Case, evidence: Evidence) => Findings, given = evidence) =>
    cases.flatMap((each) => [...rule(each, given)].map((text) => `${each.template.id} ${each.run.id}: ${text}`));

  const violations: Record<string, string[]> = {
    'Every run ends, in a state that the faults explain': inEachRun(ending),
    'No acknowledged start is lost or doubled': [...starts({ receipts, runs, calls: executions })],
    'No step runs again unless a fault hit its worker': inEachRun(repeats),
    'No step that is not idempotent runs twice': inEachRun(singleExecutions),
    'No result counts twice, or comes from a lost call': inEachRun(results),
    'No step works on missing or stale files': inEachRun(files),
    'No approval outlives the work that it was for': inEachRun(approvals),
    'No line of a log is lost or doubled': inEachRun(logs),
    'No process is left behind': leftBehind.map(({ pid, command }) => `${pid}: ${command}`),
    'No node or worker ends by itself, and no status is unexpected': evidence.surprises,
  };

  const unexplained = (given: Evidence) => [ending, repeats].flatMap((rule) => inEachRun(rule, given)).length;
  const steps = groupBy(executions, ({ runId, step }) => runId + step);
  const warnings = runs.flatMap((run) => run.warnings);
  const figures = {
    Faults: `${faults.length} (${tally(groupBy(faults, ({ kind }) => kind))})`,
    Runs: `${runs.length} (${tally(groupBy(runs, ({ status }) => status))})`,
    'Executions of scripts': executions.length,
    'Executions that repeated an earlier one': executions.length - steps.size,
    'Blocks, items and runs that started again': warnings.filter((text) => /which started again/.test(text)).length,
    'Interruptions that only a lack of CPU time explains':
      unexplained({ ...evidence, stalls: [] }) - unexplained(evidence),
  };
  return { violations, figures };
}
