// A chart cannot evaluate expressions or apply limits, so a step that needs that waits in a state tagged `deciding`.
// These functions give the event that lets it go on. The journal stores that event, so a replay evaluates nothing.

import { recordOf } from '../../machines/chart/context.ts';
import type { RunEvent } from '../../machines/chart/events.ts';
import { childKey, frameIn, type RunSnapshot, rootFrame, type StepInstance } from '../../machines/chart/frame.ts';
import { countItems, type Items, resultAt } from '../../machines/chart/items.ts';
import { messageOf } from '../../machines/errors.ts';
import { CostMeter } from '../../machines/expression/cost.ts';
import { InsertionMeter } from '../../machines/insertion-meter.ts';
import { type Json, own } from '../../machines/json.ts';
import { type Limits, overLimit } from '../../machines/limits.ts';
import { isOneOf } from '../../machines/lookup.ts';
import type { Each, UntilCondition } from '../../machines/template/model.ts';
import { checkWrites } from './attempt-result.ts';
import type { Evaluation, Evaluator } from './evaluator.ts';
import { brokenRuleOf } from './rules.ts';
import type { RunIdentity } from './run.ts';
import { readKey, VisibleInFrame } from './values.ts';

/** What a decision depends on. A turn is one of these. */
export interface Decider {
  readonly identity: RunIdentity;
  readonly snapshot: RunSnapshot;
  readonly limits: Limits;
  readonly evaluator: Evaluator;
  readonly publicUrl?: string;
  warn(text: string): void;
  /** Is told of a decision's work, in the units of an expression's cost. */
  charge(units: number): void;
}

/** Checking a block's output against a schema counts as this much work, whatever the schema is. */
const schemaUnits = 50_000;

/** Returns the first step that waits for a decision. */
export function nextUndecided({ identity, snapshot }: Decider): StepInstance | undefined {
  for (const [frame, { machine, context }] of [[rootFrame, snapshot] as const, ...snapshot.frames]) {
    if (!machine.hasTag('deciding')) continue;
    const step =
      identity.template.chart.scopes.of(frame).steps.all[context.steps.findIndex(({ deciding }) => deciding)];
    if (step) return { frame, step, record: recordOf(context, step) };
  }
  return undefined;
}

/** Returns the event that a step waits for. It throws if the step must fail. */
export function decisionFor(decider: Decider, instance: StepInstance): RunEvent {
  switch (instance.record.deciding) {
    case 'start':
      return decideStart(decider, instance);
    case 'items':
      return beginBlock(decider, instance);
    case 'until':
      return { type: 'round.judged', step: instance.step.id, unmet: unmetInRound(decider, instance) };
    default:
      return completeBlock(decider, instance);
  }
}

function evaluationOf(
  { identity, snapshot, limits, publicUrl }: Decider,
  instance: StepInstance,
  frame = instance.frame,
): Evaluation {
  const { template } = identity;
  const { input, dryRun } = snapshot.context;
  const view = template.chart.viewFrom(snapshot, frame);
  return {
    instance,
    source: template.sourceOf(instance.step),
    view,
    visible: new VisibleInFrame(identity, input, view, publicUrl),
    dryRun,
    cost: new CostMeter(),
    inserted: new InsertionMeter(limits),
  };
}

function holds(decider: Decider, condition: string, evaluation: Evaluation, field: 'if' | 'until'): boolean {
  try {
    return decider.evaluator.holds(condition, evaluation, field);
  } finally {
    decider.charge(evaluation.cost.spent);
  }
}

function itemsOf(decider: Decider, each: Each, evaluation: Evaluation): Items {
  try {
    return decider.evaluator.itemsOf(each, evaluation);
  } finally {
    decider.charge(evaluation.inserted.bytes / 8);
  }
}

function decideStart(decider: Decider, instance: StepInstance): RunEvent {
  const { frame, step, record } = instance;
  const { id, runWhen, outputKey, undoes } = step;
  // A block that goes on after a retry has passed its conditions, and its own steps may since have changed their values.
  if (record.block?.resumes) return { type: 'step.admitted', step: id };
  if (undoes !== undefined) {
    const holder = frameIn(decider.snapshot, decider.identity.template.chart.scopes.frameHolding(frame, undoes));
    if (!own(holder?.context.starts ?? {}, undoes)) return { type: 'step.skipped', step: id };
  }
  const evaluation = evaluationOf(decider, instance);
  if (runWhen && !isOneOf(readKey(evaluation.visible, id, runWhen.key), runWhen.in)) {
    const { skippedOutput } = runWhen;
    const writes = outputKey === undefined || skippedOutput === undefined ? undefined : { [outputKey]: skippedOutput };
    return { type: 'step.skipped', step: id, writes };
  }
  const { if: condition, optional } = evaluation.source.config;
  if (condition === undefined || conditionHolds(decider, condition, evaluation))
    return { type: 'step.admitted', step: id };
  return { type: 'step.skipped', step: id, waived: optional || undefined };
}

/** A dry run reaches the end even where a condition cannot be evaluated on samples, but it says so. */
function conditionHolds(decider: Decider, condition: string, evaluation: Evaluation): boolean {
  try {
    return holds(decider, condition, evaluation, 'if');
  } catch (error) {
    if (!evaluation.dryRun) throw error;
    decider.warn(`The dry run took the "if" of "${evaluation.instance.step.id}" as true. ${messageOf(error)}`);
    return true;
  }
}

function beginBlock(decider: Decider, instance: StepInstance): RunEvent {
  const { identity, snapshot, limits } = decider;
  const { step, record } = instance;
  const broken = brokenRuleOf({ identity, snapshot }, instance);
  if (broken) throw new Error(broken);
  const { each } = identity.template.sourceOf(step);
  if (each === undefined || record.block?.resumes)
    return { type: 'block.began', step: step.id, resumes: record.block?.resumes };
  const items = itemsOf(decider, each, evaluationOf(decider, instance));
  const count = countItems(items);
  if (count > limits.items) throw new Error(overLimit(`The number of items, ${count},`, 'items', limits));
  return { type: 'block.began', step: step.id, items };
}

/** Says which of a `repeat`'s conditions does not hold in the round that has just ended, if any. */
function unmetInRound(decider: Decider, instance: StepInstance): string | undefined {
  const { frame, step, record } = instance;
  // The steps after the one that failed did not run, so such a round never counts, whatever its conditions say.
  if (record.block?.cutShortBy !== undefined) return `a step that it names failed. ${record.block.cutShortBy}`;
  const evaluation = evaluationOf(decider, instance, childKey(frame, step, record.block?.kept.at(-1) ?? 0));
  // Samples are the same in every round, so a dry run has seen all that it can after the first.
  if (evaluation.dryRun) return undefined;
  // The conditions of a round share one limit on their cost.
  for (const condition of evaluation.source.repeat?.until ?? []) {
    const unmet = unmetCondition(decider, condition, evaluation);
    if (unmet !== undefined) return unmet;
  }
  return undefined;
}

function unmetCondition(decider: Decider, condition: UntilCondition, evaluation: Evaluation): string | undefined {
  if (typeof condition === 'string') {
    return holds(decider, condition, evaluation, 'until') ? undefined : `${JSON.stringify(condition)} was false`;
  }
  const { status, route } = evaluation.view.outcomeOf(condition.step);
  if (status !== 'completed') return `"${condition.step}" did not complete: it was ${status}`;
  if (condition.route === undefined || route === condition.route) return undefined;
  return `"${condition.step}" chose "${route}", not "${condition.route}"`;
}

function completeBlock(decider: Decider, instance: StepInstance): RunEvent {
  const { step } = instance;
  const { outputKey } = step;
  const written = outputKey === undefined ? undefined : { [outputKey]: outputOfBlock(decider, instance) };
  const bound = decider.identity.template.bind(step);
  if (bound.config.outputSchema !== undefined) decider.charge(schemaUnits);
  const writes = checkWrites(bound, written, decider.limits);
  return { type: 'step.done', results: [{ step: step.id, writes }] };
}

/** An `each` gives a list in item order. Any other block gives an object of the output keys of the steps inside it. */
function outputOfBlock(decider: Decider, instance: StepInstance): Json {
  const { items, results = [] } = instance.record.block ?? {};
  if (items) {
    return Array.from({ length: countItems(items) }, (_, index) => {
      const result = resultAt(results, index);
      return result?.error === undefined ? (result?.output ?? null) : { failed: true, error: result.error };
    });
  }
  const { scopes } = decider.identity.template.chart;
  const { state } = evaluationOf(decider, instance).visible;
  const inside = scopes.steps.filter(
    ({ id }) => id !== instance.step.id && scopes.holderOf(instance.frame, id) === instance.step,
  );
  const values = inside.flatMap(({ outputKey }) =>
    outputKey === undefined ? [] : [[outputKey, state.get(outputKey)]],
  );
  return Object.fromEntries(values);
}
