// A checker that cannot fail proves nothing. These take the evidence of faultless runs, and spoil it one way at a time.
import { expect, test } from 'vitest';
import { check } from './checker.ts';
import { templates } from './templates.ts';

/** Adds a completed run whose steps took 10 ms each, one after another. */
function addRun(evidence, templateId, { at = 0, state: outputs = {}, ...sent } = {}) {
  const id = `run${evidence.runs.length}`;
  const { steps } = templates.find((template) => template.id === templateId);
  const marks = {};
  for (const [i, step] of steps.entries()) {
    const times = { calledAt: at + 10 * i, calledOn: at + 10 * i, returnedAt: at + 10 * i + 5 };
    const call = { id: `${id}.${step.id}`, process: 'node1', runId: id, stepId: step.id, saw: { ...marks }, ...times };
    evidence.calls.push(call);
    marks[`by_${step.id}`] = call.id;
  }
  const reducedBy = (reducer) => steps.filter((step) => step.reducer === reducer).map((step) => step.id);
  const run = {
    id,
    templateId,
    status: 'completed',
    input: { key: id },
    createdAt: new Date(at).toISOString(),
    finishedAt: new Date(at + 1000).toISOString(),
    state: { ...marks, total: reducedBy('sum').length, list: reducedBy('append'), ...outputs },
    steps: steps.map((step) => ({ id: step.id, status: 'completed' })),
  };
  evidence.runs.push(run);
  evidence.receipts.push({ key: id, templateId, runId: id, events: [], answers: [], ...sent });
  return run;
}

function repeatCall(evidence, stepId, calledAt) {
  const call = evidence.calls.find((each) => each.stepId === stepId);
  evidence.calls.push({ ...call, id: `again${calledAt}`, process: 'node2', calledAt, returnedAt: undefined });
}

function failAtCharge(evidence) {
  const run = addRun(evidence, 'once');
  evidence.calls.pop();
  Object.assign(run, { status: 'failed', error: 'It is not idempotent', state: { by_a: run.state.by_a, total: 1 } });
  run.steps[1].status = 'failed';
  run.steps[2].status = 'pending';
}

function brokenPromises(arrange) {
  const evidence = { leaseMs: 100, epoch: 0, receipts: [], faults: [], stalls: [], calls: [], runs: [], surprises: [] };
  arrange(evidence);
  return Object.entries(check(evidence).violations).flatMap(([promise, found]) => (found.length > 0 ? promise : []));
}

const acknowledged = (value) => ({ value, outcome: 'acknowledged' });
const unknown = (value) => ({ value, outcome: 'unknown' });
const freeze = { kind: 'freeze', process: 'node2', from: 0, to: 500 };

const sound = {
  'runs that met no fault': (evidence) => ['chain', 'fanout', 'once'].map((id) => addRun(evidence, id)),
  'a spare event, sent because a reply was lost': (evidence) =>
    addRun(evidence, 'events', {
      events: [unknown('x'), acknowledged('y'), acknowledged('z')],
      state: { first: 'x', second: 'y' },
    }),
  'a repeat of an interrupted body': (evidence) => {
    addRun(evidence, 'chain');
    repeatCall(evidence, 'b', 8);
  },
  'one late call at a thaw': (evidence) => {
    addRun(evidence, 'chain');
    evidence.faults.push(freeze);
    repeatCall(evidence, 'b', 501);
  },
  'a failure where a kill cut short a body that is not idempotent': (evidence) => {
    failAtCharge(evidence);
    evidence.faults.push({ kind: 'kill', process: 'node1', from: 12, to: 13 });
  },
  'the same failure where the machine kept the node from running': (evidence) => {
    failAtCharge(evidence);
    evidence.stalls.push({ process: 'node1', from: 12, to: 130 });
  },
  'loops, and runs that take turns with a key': (evidence) => {
    for (const id of ['each', 'repeat']) addRun(evidence, id);
    for (const at of [0, 26]) addRun(evidence, 'keyed-queue', { at });
  },
  'limited runs that take turns': (evidence) => [0, 5, 16].map((at) => addRun(evidence, 'limited', { at })),
};

test.each(Object.keys(sound))('the checker accepts %s', (name) => {
  expect(brokenPromises(sound[name])).toEqual([]);
});

test.each([
  ['a run that never ends', /Every run ends/, (e) => Object.assign(addRun(e, 'chain'), { status: 'running' })],
  [
    'a failure blamed on a fault of another node',
    /Every run ends/,
    (e) => [failAtCharge(e), e.faults.push({ kind: 'kill', process: 'node2', from: 12, to: 13 })],
  ],
  [
    'a failure blamed on a stall of another node',
    /Every run ends/,
    (e) => [failAtCharge(e), e.stalls.push({ process: 'node2', from: 12, to: 130 })],
  ],
  ['a lost start', /start/, (e) => [addRun(e, 'chain'), e.runs.pop()]],
  [
    'a lost event',
    /event/,
    (e) =>
      addRun(e, 'events', {
        events: [acknowledged('x'), unknown('y'), acknowledged('z')],
        state: { first: 'y', second: 'z' },
      }),
  ],
  [
    'two accepted answers',
    /answer/,
    (e) => addRun(e, 'gate', { answers: [acknowledged('x'), acknowledged('y')], state: { ask: 'x' } }),
  ],
  ['a sum that counts twice', /applied twice/, (e) => addRun(e, 'fanout').state.total++],
  ['an item appended twice', /applied twice/, (e) => addRun(e, 'chain').state.list.push('b')],
  ['a replaced result', /replaced/, (e) => [addRun(e, 'chain'), Object.assign(e.calls[1].saw, { by_a: 'other' })]],
  ['a late call', /runs again/, (e) => [addRun(e, 'chain'), repeatCall(e, 'b', 501)]],
  [
    'a second late call at a thaw',
    /runs again/,
    (e) => [addRun(e, 'chain'), e.faults.push(freeze), repeatCall(e, 'b', 501), repeatCall(e, 'c', 502)],
  ],
  ['a second charge', /idempotent/, (e) => [addRun(e, 'once'), repeatCall(e, 'charge', 8)]],
  ['a lost child', /child/, (e) => addRun(e, 'parent', { state: { childIds: ['gone'] } })],
  ['a short sleep', /sleep/, (e) => addRun(e, 'sleep', { state: { wakeOn: 50 } })],
  ['a round that runs again', /runs again/, (e) => [addRun(e, 'repeat'), repeatCall(e, 'change_2', 501)]],
  ['a run that is green though a step fails', /Every run ends/, (e) => addRun(e, 'handlers')],
  [
    'a cancel with no rival',
    /Every run ends/,
    (e) => Object.assign(addRun(e, 'keyed-cancel'), { status: 'cancelled' }),
  ],
  [
    'a key that passes on before the handlers end',
    /one key/,
    (e) => [0, 18].map((at) => addRun(e, 'keyed-queue', { at })),
  ],
  ['a run too many', /run limit/, (e) => [0, 5, 10].map((at) => addRun(e, 'limited', { at }))],
])('the checker finds %s', (_, promise, spoil) => {
  expect(brokenPromises(spoil)).toEqual([expect.stringMatching(promise)]);
});
