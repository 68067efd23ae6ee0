import { isObject, type JsonObject } from '../json.ts';
import type { Reducer } from '../template/model.ts';
import type { ChartStep } from './chart-step.ts';
import type { RunContext } from './context.ts';
import { reduce, reduceIfFits } from './reducers.ts';
import type { StateBag } from './state-bag.ts';

export function reducerFor(step: ChartStep, key: string): Reducer {
  return key === step.outputKey ? step.reducer : 'override';
}

/** Merges a step's writes into the state. Throws if a reducer refuses one. */
export function applyWrites(
  context: RunContext,
  step: ChartStep,
  writes: JsonObject | undefined,
  kind: 'final' | 'draft',
): RunContext {
  let { state, drafts } = context;
  for (const [key, value] of Object.entries(writes ?? {})) {
    const reducer = reducerFor(step, key);
    const draftOf = kind === 'draft' && reducer !== 'override' ? step.id : undefined;
    const open = drafts.find((draft) => draft.key === key);
    if (open || draftOf !== undefined) {
      const { base, parts } = open ?? { base: state.get(key), parts: [] };
      drafts = [
        ...drafts.filter((draft) => draft !== open),
        { key, base, parts: [...parts, { reducer, value, draftOf }] },
      ];
    }
    state = state.set(key, reduce(reducer, key, state.get(key), value));
  }
  return { ...context, state, drafts };
}

/** Closes the drafts of an attempt that has ended. Its writes either become final or are taken out of the state. */
export function closeDrafts(context: RunContext, step: ChartStep, action: 'keep' | 'discard'): RunContext {
  const open = context.drafts.find(({ parts }) => parts.some(({ draftOf }) => draftOf === step.id));
  if (!open) return context;
  const { key, base } = open;
  const parts = open.parts.flatMap((part) => {
    if (part.draftOf !== step.id) return [part];
    return action === 'keep' ? [{ reducer: part.reducer, value: part.value }] : [];
  });
  const others = context.drafts.filter((draft) => draft !== open);
  const value = parts.reduce((sum, part) => reduceIfFits(part.reducer, key, sum, part.value), base);
  return {
    ...context,
    state: context.state.set(key, value),
    drafts: parts.some(({ draftOf }) => draftOf !== undefined) ? [...others, { key, base, parts }] : others,
  };
}

/** Writes `runWhen.skippedOutput` in place of the output of a step that its `runWhen` skipped. */
export function withSkippedOutput(state: StateBag, { outputKey, reducer, runWhen }: ChartStep): StateBag {
  if (outputKey === undefined || runWhen?.skippedOutput === undefined) return state;
  return state.set(outputKey, reduceIfFits(reducer, outputKey, state.get(outputKey), runWhen.skippedOutput));
}

export function withStepError(state: StateBag, step: ChartStep, error: string): StateBag {
  const errors = state.get('_stepErrors');
  return state.set('_stepErrors', { ...(isObject(errors) && errors), [step.id]: error });
}
