// An engine in a process of its own, on the built package. Its parent calls it over IPC: see nodes.ts.
import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { createEngine, StepResult } from '../../dist/api/index.js';

const { folder, name, options: given } = JSON.parse(process.argv[2]);
const { diesParsing, ...options } = given;

// This stands for a stored value that exhausts the heap as it is read, which would take seconds each time.
const { parse } = JSON;
if (diesParsing) {
  JSON.parse = (text, reviver) =>
    String(text).includes(diesParsing) ? process.kill(process.pid, 'SIGKILL') : parse(text, reviver);
}

/** Every call of a body is written down before it does anything, in a file that outlives this process. */
const recorded = (body) => (ctx) => {
  const call = { node: name, runId: ctx.runId, stepId: ctx.stepId, attempt: ctx.attempt, at: Date.now() };
  appendFileSync(join(folder, 'calls'), `${JSON.stringify(call)}\n`);
  return body(ctx);
};
const signed = ({ config }) => StepResult.ok({ mutatedState: config.outputKey ? { [config.outputKey]: name } : {} });

const bodies = {
  'node.pass': recorded(signed),
  'node.hold': recorded(async (ctx) => {
    // It ignores its signal, as a body may.
    while (!existsSync(join(folder, `release-${name}`))) await pause(10);
    return signed(ctx);
  }),
  'node.event': recorded(({ stepId }) => StepResult.suspendUntilEvent(stepId)),
  'node.ask': recorded(() => StepResult.suspendUntilAnswer()),
  'node.sleep': recorded(({ config }) => StepResult.suspendUntil(Date.now() + config.extras.ms)),
  'node.failOnce': recorded((ctx) => (ctx.attempt === 1 ? StepResult.failed('not yet') : signed(ctx))),
  'node.large': recorded(({ config }) =>
    StepResult.ok({ mutatedState: { [config.outputKey]: 'x'.repeat(config.extras.length) } }),
  ),
  'node.die': recorded(() => process.kill(process.pid, 'SIGKILL')),
};

const opening = createEngine({ ...options, bodies });
opening.catch(() => {});
process.on('disconnect', () => process.exit());
process.on('message', async ({ id, method, args }) => {
  try {
    const engine = await opening;
    process.send({ id, value: method === 'open' ? null : await engine[method](...args) });
  } catch ({ code, message }) {
    process.send({ id, error: { code, message } });
  }
});
