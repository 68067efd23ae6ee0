// Runs that wait inside an item, a round, a handler and a quorum. Releases have stored these since 0.2.0.
import { deepStrictEqual } from 'node:assert';
import { until } from '../../support/until.ts';

const ask = (fields = {}) => ({ id: 'ask', ask: 'Go on?', ...fields });
const note = (id, text, fields = {}) => ({ id, run: `echo ${text}`, outputKey: 'notes', reducer: 'append', ...fields });

/** Each has the answers that are given before it is stored and after, and how it must then end. */
const cases = {
  item: {
    steps: [
      {
        ...{ id: 'items', each: ['a', 'b', 'c'], concurrency: 2, outputKey: 'made' },
        steps: [
          { id: 'make', run: 'echo {{item}} | tee {{item}}.txt', outputKey: 'text', artifacts: ['{{item}}.txt'] },
          ask({ after: 'make' }),
        ],
      },
    ],
    before: [['ask[0]', 'approved']],
    after: [
      ['ask[2]', 'approved'],
      ['ask[1]', 'approved'],
    ],
    outcome: ({ status, state }) => [status, state.made.map(({ text }) => text)],
    expected: ['completed', ['a', 'b', 'c']],
  },
  round: {
    steps: [
      {
        id: 'rounds',
        repeat: { until: { step: 'ask' } },
        steps: [note('count', 'r{{round}}'), ask({ after: 'count' })],
      },
    ],
    before: [['ask[1]', 'rejected']],
    after: [
      ['ask[2]', 'rejected'],
      ['ask[3]', 'approved'],
    ],
    outcome: ({ status, state }) => [status, state.notes],
    expected: ['completed', ['r1', 'r2', 'r3']],
  },
  handler: {
    steps: [note('deploy', 'deployed'), { id: 'verify', after: 'deploy', run: 'exit 1' }],
    onFailure: [ask(), note('rollback', 'undone', { undoes: 'deploy' })],
    finally: [note('clean', 'cleaned')],
    before: [],
    after: [['ask', 'approved']],
    outcome: ({ status, state }) => [status, state.notes],
    expected: ['failed', ['deployed', 'undone', 'cleaned']],
  },
  quorum: {
    steps: [ask({ approvers: ['dana', 'lee'], quorum: 2, outputKey: 'answer' })],
    before: [['ask', 'approved', 'dana']],
    after: [['ask', 'approved', 'lee']],
    outcome: ({ status, state }) => [status, state.answer.approvers],
    expected: ['completed', ['dana', 'lee']],
  },
};

function untilAsked(engine, id, address) {
  return until(async () => {
    const steps = (await engine.getRun(id)).steps.flatMap((step) => step.instances ?? step);
    return steps.some((step) => (step.address ?? step.id) === address && step.waitingFor);
  });
}

async function answerAll(engine, id, answers) {
  for (const [address, decision, actor] of answers) {
    await untilAsked(engine, id, address);
    await engine.submit(id, address, { decision }, { actor });
  }
}

/** Leaves a run of each case waiting, and gives their ids. */
export async function startBlockRuns(engine) {
  const runs = {};
  for (const [name, { steps, onFailure, finally: last, before, after }] of Object.entries(cases)) {
    await engine.putTemplate({ id: `in-${name}`, steps, onFailure, finally: last });
    runs[name] = (await engine.start(`in-${name}`)).id;
    await answerAll(engine, runs[name], before);
    for (const [address] of name === 'item' ? after : after.slice(0, 1)) await untilAsked(engine, runs[name], address);
  }
  return runs;
}

/** Answers the rest, and throws unless each run ends as it would have in the release that stored it. */
export async function finishBlockRuns(engine, runs) {
  for (const [name, id] of Object.entries(runs)) {
    const { after, outcome, expected } = cases[name];
    await answerAll(engine, id, after);
    deepStrictEqual([name, outcome(await engine.wait(id))], [name, expected]);
  }
}
