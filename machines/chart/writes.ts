import { isObject, type JsonObject } from '../json.ts';
import type { Reducer } from '../template/model.ts';
import type { ChartStep } from './chart-step.ts';
import type { Draft, DraftPart, RunContext } from './context.ts';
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
    drafts = withPart(drafts, state, key, { reducer, value, draftOf, within: step.retriedWith });
    state = state.reduce(reducer, key, value);
  }
  return { ...context, state, drafts };
}

const isProvisional = ({ draftOf, within }: DraftPart): boolean => draftOf !== undefined || Boolean(within?.length);

/** Notes a write that is about to reach `state`, if it or an earlier write to its key may have to be taken out again. */
export function withPart(drafts: readonly Draft[], state: StateBag, key: string, part: DraftPart): readonly Draft[] {
  const open = drafts.find((draft) => draft.key === key);
  if (!open && !isProvisional(part)) return drafts;
  const { base, parts } = open ?? { base: state.get(key), parts: [] };
  // A value that is overwritten within the same blocks can never count again, so a long loop keeps only its latest.
  const isOverwritten = ({ within }: DraftPart): boolean =>
    part.reducer === 'override' && within !== undefined && String(within) === String(part.within);
  const others = drafts.filter((draft) => draft !== open);
  return [...others, { key, base, parts: [...parts.filter((each) => !isOverwritten(each)), part] }];
}

/** Closes the drafts of an attempt that has ended. Its writes either become final or are taken out of the state. */
export function closeDrafts(context: RunContext, step: ChartStep, action: 'keep' | 'discard'): RunContext {
  return reviseDrafts(
    context,
    ({ draftOf }) => draftOf === step.id,
    ({ draftOf, ...part }) => (action === 'keep' ? [part] : []),
  );
}

/** Does the same for what the steps inside a block have written during its attempt. */
export function closeBlockDrafts(context: RunContext, block: ChartStep, action: 'keep' | 'discard'): RunContext {
  if (block.retry.maxAttempts === 1 && !block.block?.isPinned) return context;
  return reviseDrafts(
    context,
    ({ within }) => within?.includes(block.id) === true,
    (part) => (action === 'keep' ? [{ ...part, within: part.within?.filter((id) => id !== block.id) }] : []),
  );
}

/**
 * Replaces the chosen parts, and computes a key again if it has lost any. A draft ends when none of its parts is
 * provisional.
 */
function reviseDrafts(
  context: RunContext,
  isChosen: (part: DraftPart) => boolean,
  replace: (part: DraftPart) => DraftPart[],
): RunContext {
  if (!context.drafts.some(({ parts }) => parts.some(isChosen))) return context;
  let { state } = context;
  const drafts = context.drafts.flatMap((draft) => {
    if (!draft.parts.some(isChosen)) return [draft];
    const { key, base } = draft;
    const parts = draft.parts.flatMap((part) => (isChosen(part) ? replace(part) : [part]));
    if (parts.length < draft.parts.length)
      state = parts.reduce((sum, part) => sum.reduceIfFits(part.reducer, key, part.value), state.set(key, base));
    return parts.some(isProvisional) ? [{ key, base, parts }] : [];
  });
  return { ...context, state, drafts };
}

/** Writes `runWhen.skippedOutput` in place of the output of a step that its `runWhen` skipped. */
export function withSkippedOutput(state: StateBag, { outputKey, reducer, runWhen }: ChartStep): StateBag {
  if (outputKey === undefined || runWhen?.skippedOutput === undefined) return state;
  return state.reduceIfFits(reducer, outputKey, runWhen.skippedOutput);
}

export function withStepError(state: StateBag, step: ChartStep, error: string): StateBag {
  const merged = state.reduceIfFits('mergeMaps', '_stepErrors', { [step.id]: error });
  return merged === state ? state.set('_stepErrors', { [step.id]: error }) : merged;
}

/** A step that completes in a later round or attempt no longer has the error that was tolerated in an earlier one. */
export function withoutStepError(state: StateBag, step: ChartStep): StateBag {
  const errors = state.get('_stepErrors');
  if (!isObject(errors) || !Object.hasOwn(errors, step.id)) return state;
  const others = Object.entries(errors).filter(([id]) => id !== step.id);
  return state.set('_stepErrors', others.length > 0 ? Object.fromEntries(others) : undefined);
}
