// Applies the `input`, `if` and `with` of an entry of `on` to what its trigger brings.
import { messageOf, RunchartError } from './errors.ts';
import { evaluateCondition } from './expression/expression.ts';
import { asText, byteSize, isObject, type Json, type JsonObject, own } from './json.ts';
import { type Limits, overLimit } from './limits.ts';
import { lookUp } from './lookup.ts';
import { adviceForMissingValue, fillPlaceholders, type Placeholder, parsePlaceholders } from './placeholders.ts';
import type { TriggerFields } from './template/model.ts';

/**
 * Gives the input for the run, or undefined if the entry's `if` is false. Throws `invalid-input` if the `if` cannot be
 * evaluated, or if a placeholder in `with` has no value.
 */
export function triggerInput(entry: TriggerFields, brought: JsonObject, limits: Limits): JsonObject | undefined {
  const input = { ...entry.input, ...brought };
  if (entry.if !== undefined && !holds(entry.if, input)) return undefined;
  return entry.with ? { ...input, ...renderWith(entry.with, input, limits) } : input;
}

function holds(condition: string, input: JsonObject): boolean {
  try {
    const values = { read: (name: string) => own(input, name), input, state: () => ({}), steps: () => ({}), run: {} };
    return evaluateCondition(condition, values);
  } catch (cause) {
    throw new RunchartError('invalid-input', `The trigger's "if" failed. ${messageOf(cause)}`, { cause });
  }
}

/** Renders the texts at any depth. A text that is one placeholder and nothing else gives its value, of whatever type. */
function renderWith(fields: JsonObject, input: JsonObject, limits: Limits): JsonObject {
  let bytes = 0;
  const resolve = (placeholder: Placeholder): Json => {
    const { key, optional } = placeholder;
    const value = lookUp((name) => own(input, name), key);
    if (value === undefined && !optional) {
      const problem = `The trigger's "with" needs "${key}", which the trigger did not bring`;
      throw new RunchartError('invalid-input', `${problem}. ${adviceForMissingValue(placeholder)}`);
    }
    bytes += byteSize(value ?? null);
    if (bytes > limits.webhookBytes) {
      throw new RunchartError('limit', overLimit('What the trigger\'s "with" copies', 'webhookBytes', limits));
    }
    return value === undefined ? '' : value;
  };
  const render = (value: Json): Json => {
    if (Array.isArray(value)) return value.map(render);
    if (isObject(value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, render(item)]));
    if (typeof value !== 'string') return value;
    const [first, ...others] = parsePlaceholders(value);
    if (typeof first === 'object' && others.length === 0) return resolve(first);
    return fillPlaceholders(value, (placeholder) => asText(resolve(placeholder)));
  };
  return render(fields) as JsonObject;
}
