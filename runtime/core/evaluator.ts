// Evaluates a step's `if`, a block's `each` and the expressions of its `until`. All of it is pure.
import type { StepInstance } from '../../machines/chart/frame.ts';
import type { FrameView } from '../../machines/chart/frame-view.ts';
import type { Items } from '../../machines/chart/items.ts';
import type { CostMeter } from '../../machines/expression/cost.ts';
import { type ExpressionValues, evaluateCondition } from '../../machines/expression/expression.ts';
import type { InsertionMeter } from '../../machines/insertion-meter.ts';
import { asText, isObject, type Json } from '../../machines/json.ts';
import { sampleOf } from '../../machines/json-schema.ts';
import { fillPlaceholders, type Placeholder, parsePlaceholders } from '../../machines/placeholders.ts';
import type { Each, ItemList, PipelineStep } from '../../machines/template/model.ts';
import { describe, show } from '../../machines/template/wording.ts';
import { mayBeAbsent, readKey, type Visible, valueOfPlaceholder } from './values.ts';

/** The step for which something is evaluated, and what it can see. For `until`, that is what its round can see. */
export interface Evaluation {
  instance: StepInstance;
  source: PipelineStep;
  view: FrameView;
  visible: Visible;
  dryRun: boolean;
  /** These count the work of one expression, and the values of one `each`. */
  cost: CostMeter;
  inserted: InsertionMeter;
}

/** Generated tests replace this, to steer a run. A function that throws fails the step. */
export interface Evaluator {
  holds(expression: string, evaluation: Evaluation, field: 'if' | 'until'): boolean;
  itemsOf(each: Each, evaluation: Evaluation): Items;
}

export const standardEvaluator: Evaluator = {
  holds(expression, { instance, view, visible, cost }) {
    const values: ExpressionValues = {
      read(name) {
        const value = readKey(visible, instance.step.id, name);
        return value === undefined && mayBeAbsent(visible, name) ? null : value;
      },
      state: () => visible.state.toJSON(),
      input: visible.input,
      steps: () => view.outcomes('thisRound'),
      run: visible.run,
    };
    return evaluateCondition(expression, values, cost);
  },

  itemsOf(each, evaluation) {
    if (typeof each === 'string' || Array.isArray(each)) {
      return [{ key: evaluation.source.as ?? 'item', values: listOf(each, evaluation) }];
    }
    return Object.entries(each).map(([key, list]) => ({ key, values: listOf(list, evaluation) }));
  },
};

function listOf(list: ItemList, evaluation: Evaluation): readonly Json[] {
  const value = rendered(list, evaluation);
  if (Array.isArray(value)) return value;
  // In a dry run the list may be the sample of a step that was not executed. One item rehearses the block all the same.
  if (evaluation.dryRun) return [sampleOf(undefined)];
  // Only a placeholder with `?` means "no items". An absent list must not let the block pass without having run.
  if (value === null && typeof list === 'string' && /\?\s*\}\}\s*$/.test(list)) return [];
  const found = value === null ? 'has no value' : `is ${describe(value)}`;
  const hint = typeof value === 'string' ? ' A script gives a list with extras.parse: json.' : '';
  throw new Error(`Its "each" must be a list, and ${show(list)} ${found}.${hint}`);
}

/** Fills in the placeholders of a written value. A text that is one placeholder becomes that placeholder's value. */
function rendered(value: Json, evaluation: Evaluation): Json {
  if (Array.isArray(value)) return value.map((item) => rendered(item, evaluation));
  if (isObject(value))
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, rendered(item, evaluation)]));
  if (typeof value !== 'string' || !value.includes('{{')) return value;
  const { visible, instance, inserted, dryRun: lenient } = evaluation;
  const resolve = (placeholder: Placeholder): Json =>
    inserted.add(valueOfPlaceholder(visible, instance.step.id, placeholder, { lenient }) ?? null);
  const [first, ...others] = parsePlaceholders(value);
  if (typeof first === 'object' && others.length === 0) return resolve(first);
  return fillPlaceholders(value, (each) => asText(resolve(each)));
}
