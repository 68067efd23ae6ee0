// A checker that cannot fail proves nothing. These take the evidence of faultless runs, and spoil it one way at a time.
import { expect, test } from 'vitest';
import { checkWorkers } from './checker.ts';
import { templates } from './templates.ts';

/** Gives one run of each template, whose id is the template's. Its steps took a second each, all on one worker. */
function faultless() {
  const evidence = { workerTimeoutMs: 100, epoch: 0, faults: [], stalls: [], leftBehind: [], surprises: [] };
  const [runs, receipts, executions] = [[], [], []];
  for (const { id: runId, steps, cancelAt, gateShows } of templates) {
    const state = { items: [{}, {}, {}], gate: { reason: `["${runId}.${gateShows}"]` } };
    let log = '';
    for (const [i, { name, needs = [] }] of steps.entries()) {
      const id = `${runId}.${name}`;
      const saw = Object.fromEntries(needs.map((source) => [source, `${runId}.${source}`]));
      executions.push({ id, runId, step: name, worker: 'worker1', saw, beganAt: 1000 * i, endedAt: 1000 * i + 900 });
      const [, stepId, item] = name.match(/^(\D+)(\d*)$/);
      if (name !== cancelAt) (state.items[item] ?? state)[`by_${stepId}`] = [id];
      log += `began ${id}\nended ${id}\n`;
    }
    runs.push({
      ...{ id: runId, templateId: runId, input: { key: runId }, state, log, steps: [], warnings: [] },
      status: cancelAt ? 'cancelled' : 'completed',
      createdAt: new Date(0).toISOString(),
      finishedAt: new Date(10_000).toISOString(),
    });
    receipts.push({ key: runId, runId, answers: [{ value: state.gate.reason, outcome: 'acknowledged' }] });
  }
  return { ...evidence, runs, receipts, executions };
}

const runOf = (evidence, id) => evidence.runs.find((run) => run.id === id);
const executionOf = (evidence, id) => evidence.executions.find((execution) => execution.id === id);
const hit = (evidence, fields = {}) =>
  evidence.faults.push({ kind: 'kill', process: 'worker1', from: 100, to: 200, ...fields });
const failCharge = (evidence) =>
  Object.assign(runOf(evidence, 'charge'), { status: 'failed', state: {}, error: 'It is not idempotent' });

/** Adds an execution on another worker, half a second after this one began. */
function repeat(evidence, id) {
  const first = executionOf(evidence, id);
  evidence.executions.push({ ...first, id: 'again', worker: 'worker2', beganAt: first.beganAt + 500 });
  runOf(evidence, first.runId).log += 'began again\nended again\n';
}

function repeatAndKeep(evidence, id) {
  repeat(evidence, id);
  const { runId, step } = executionOf(evidence, id);
  runOf(evidence, runId).state[`by_${step}`] = ['again'];
}

function brokenPromises(...changes) {
  const evidence = faultless();
  for (const change of changes) change(evidence);
  const { violations } = checkWorkers(evidence);
  return Object.keys(violations).filter((promise) => violations[promise].length > 0);
}

const repeatCleanly = (e) => {
  repeatAndKeep(e, 'lone.make');
  executionOf(e, 'lone.use').saw.make = 'again';
};

test('faultless runs pass, and so do a repeat and a failure that a fault explains', () => {
  expect(brokenPromises()).toEqual([]);
  expect(brokenPromises(hit, repeatCleanly, failCharge)).toEqual([]);
});

test.each([
  ['a run that never ends', /Every run ends/, (e) => Object.assign(runOf(e, 'lone'), { status: 'running' })],
  ['a green run that lacks a step', /Every run ends/, (e) => delete runOf(e, 'items').state.items[1].by_read],
  ['a cancel without its handler', /Every run ends/, (e) => delete runOf(e, 'cancel').state.by_tidy],
  ['a failure with no fault', /Every run ends/, failCharge],
  ['a failure after a fault of another worker', /Every run ends/, failCharge, (e) => hit(e, { process: 'worker2' })],
  ['a failure after a harmless fault', /Every run ends/, failCharge, (e) => hit(e, { excusesNothing: true })],
  ['a lost run', /start is lost/, (e) => e.runs.pop()],
  ['a repeat with no fault', /runs again/, repeatCleanly],
  ['a repeat before its fault', /runs again/, repeatCleanly, (e) => hit(e, { from: 600, to: 700 })],
  ['a second charge', /not idempotent/, hit, (e) => repeatAndKeep(e, 'charge.charge')],
  ['the result of a lost call', /lost call/, hit, (e) => repeat(e, 'lone.make')],
  ['the result of a script that never ended', /lost call/, (e) => delete executionOf(e, 'lone.use').endedAt],
  ['a result that counts twice', /counts twice/, (e) => runOf(e, 'lone').state.by_use.push('lone.use')],
  ['a block that lost its files', /stale files/, (e) => delete executionOf(e, 'block.link').saw.right],
  ['a stale artifact', /stale files/, hit, (e) => repeatAndKeep(e, 'lone.make')],
  [
    'an approval from before a restart',
    /No approval/,
    hit,
    (e) => repeatAndKeep(e, 'gate.write'),
    (e) => Object.assign(executionOf(e, 'gate.read').saw, { write: 'again' }),
  ],
  ['a refused approval', /No approval/, (e) => e.receipts.map(({ answers }) => (answers[0].outcome = 'refused'))],
  ['a lost log', /line of a log/, (e) => Object.assign(runOf(e, 'lone'), { log: '' })],
  ['a doubled log', /line of a log/, (e) => Object.assign(runOf(e, 'lone'), { log: runOf(e, 'lone').log.repeat(2) })],
  ['a process that stays', /left behind/, (e) => e.leftBehind.push({ pid: 7, command: 'sleep 3600' })],
  ['a worker that crashes', /ends by itself/, (e) => e.surprises.push('worker1 ended by itself')],
])('the checker finds %s', (_, promise, ...changes) => {
  expect(brokenPromises(...changes)).toEqual([expect.stringMatching(promise)]);
});
