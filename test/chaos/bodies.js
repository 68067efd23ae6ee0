// Bodies that write down each of their calls. A call has an id, which it puts in the state under `by_<step>`, so a
// run's final state tells whose result was kept. A call also notes the ids that it saw there.
import { openSync, writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { now, trueDate } from './clock.js';

export function recordingBodies({ StepResult, name, file, onWork }) {
  // Nothing is buffered, so a record outlives `kill -9`.
  const descriptor = openSync(file, 'a');
  const record = (entry) => writeSync(descriptor, `${JSON.stringify(entry)}\n`);
  let calls = 0;

  const recorded = (finish) => async (ctx) => {
    // First of all, since the process may be frozen before it has written the record.
    const calledAt = now();
    const id = `${name}:${++calls}`;
    const index = ctx.state.item ?? ctx.state.round;
    const stepId = index === undefined ? ctx.stepId : `${ctx.stepId}_${index}`;
    const saw = Object.fromEntries(Object.entries(ctx.state).filter(([key]) => key.startsWith('by_')));
    record({ id, process: name, runId: ctx.runId, stepId, calledAt, calledOn: trueDate(), saw });
    const workMs = ctx.input.workMs * (1 + (ctx.config.extras.slowness ?? 0));
    onWork(calledAt + workMs);
    // The signal is ignored on purpose: the engine must refuse a stale result even from a body that carries on.
    await sleep(workMs);
    if (ctx.config.extras.publishes) await ctx.publish({ type: 'Worked' });
    const result = finish(ctx, { [`by_${stepId}`]: id });
    record({ id, returnedAt: now() });
    return result;
  };

  return {
    'chaos.work': recorded(({ config }, mark) => {
      const output = config.outputKey && { [config.outputKey]: config.extras.value };
      return StepResult.ok({ mutatedState: { ...mark, ...output } });
    }),
    'chaos.fail': recorded(() => StepResult.failed('It fails as planned')),
    'chaos.event': recorded((_, mark) => StepResult.suspendUntilEvent('ping', { mutatedState: mark })),
    'chaos.gate': recorded((_, mark) => StepResult.suspendUntilAnswer({ mutatedState: mark })),
    'chaos.sleep': recorded((ctx, mark) => {
      const wakeOn = ctx.now() + ctx.input.sleepMs;
      return StepResult.suspendUntil(wakeOn, { mutatedState: { ...mark, wakeOn } });
    }),
    'chaos.children': recorded((ctx, mark) => {
      const childIds = [1, 2].map(() => ctx.startChild('chain', { input: { workMs: ctx.input.workMs } }));
      return StepResult.suspendUntilTasksComplete(childIds, { mutatedState: { ...mark, childIds } });
    }),
  };
}
