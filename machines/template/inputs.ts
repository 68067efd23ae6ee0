import { hasCode, messageOf, RunchartError } from '../errors.ts';
import { asNumber, isObject, type Json, type JsonObject, own, toJson } from '../json.ts';
import { violationsOf } from '../json-schema.ts';
import { defaultLimits } from '../limits.ts';
import { parseJsonWithin } from '../parse-json.ts';
import type { PipelineDefinition, PipelineInput } from './model.ts';
import { describe, didYouMean, listOf, show } from './wording.ts';

/** A caller may send any number of keys, and each missing input is compared with this many of them. */
const maxKeysCompared = 100;

/** A conversion holds a value of the input's type, or a problem that is worded as the end of a sentence. */
export type Conversion = { value: Json; problem?: undefined } | { problem: string };

/**
 * Returns the input that a run starts with. Defaults are applied, and text is converted to the declared types. Keys
 * that the template does not declare pass through.
 *
 * @example prepareInput(definition, { pr_number: '42' }) // { pr_number: 42 }
 */
export function prepareInput(definition: PipelineDefinition, input: JsonObject): JsonObject {
  const prepared = new Map(Object.entries(input));
  const declaredKeys = new Set(definition.inputs.map(({ key }) => key));
  const givenKeys = Object.keys(input).slice(0, maxKeysCompared);
  const problems: string[] = [];
  for (const declared of definition.inputs) {
    const given = own(input, declared.key);
    const value = isLeftOut(declared, given) ? declared.defaultValue : given;
    if (value === undefined || isLeftOut(declared, value)) {
      prepared.delete(declared.key);
      if (declared.required) problems.push(missing(declared.key, givenKeys, declaredKeys));
      continue;
    }
    const converted = convertInput(declared, value);
    if (converted.problem === undefined) prepared.set(declared.key, converted.value);
    else problems.push(`The input ${show(declared.key)} ${converted.problem}`);
  }
  if (problems.length > 0) throw new RunchartError('invalid-input', problems.join(' '));
  return Object.fromEntries(prepared);
}

/**
 * Says whether an input was not given. A form sends a blank field as empty text, so empty text counts as a value only
 * for an optional text input.
 */
export function isLeftOut(declared: PipelineInput, value: Json | undefined): boolean {
  if (value === '') return declared.required === true || !['text', 'multiline'].includes(declared.type);
  return value === undefined || value === null;
}

function missing(key: string, givenKeys: string[], declaredKeys: ReadonlySet<string>): string {
  const misspelt = givenKeys.find((given) => !declaredKeys.has(given) && didYouMean(given, [key]));
  return `The input ${show(key)} is required${misspelt === undefined ? '' : ` (${show(misspelt)} was given)`}.`;
}

/** Converts a value to the input's type, and checks it against the input's `schema`. */
export function convertInput(declared: PipelineInput, value: Json): Conversion {
  const converted = convertToType(declared, value);
  if (converted.problem !== undefined || declared.schema === undefined) return converted;
  const violations = violationsOf(declared.schema, converted.value);
  return violations.length === 0 ? converted : { problem: `does not fit its schema: ${listOf(violations, 'and')}.` };
}

/**
 * The command line and forms can only send text, so text is parsed, unless the schema says that the value may be text.
 * A plain word stays text. So does a quoted one, with its quotes, so that converting twice changes nothing.
 */
function convertToJson({ key, schema }: PipelineInput, value: Json): Conversion {
  if (typeof value !== 'string' || (isObject(schema) && [schema.type].flat().includes('string'))) return { value };
  try {
    const parsed = toJson(parseJsonWithin(defaultLimits, value, key), key, defaultLimits);
    return { value: typeof parsed === 'string' ? value : parsed };
  } catch (error) {
    if (hasCode(error, 'limit')) return { problem: `is too large: ${error.message}.` };
    return /^\s*[[{]/.test(value) ? { problem: `is not valid JSON: ${messageOf(error)}.` } : { value };
  }
}

function convertToType(declared: PipelineInput, value: Json): Conversion {
  const wanted = (what: string, hint = ''): Conversion => ({
    problem: `must be ${what}, not ${describe(value)}.${hint}`,
  });
  const text = typeof value === 'object' ? undefined : String(value);
  switch (declared.type) {
    case 'json':
      return convertToJson(declared, value);
    case 'number': {
      const number = asNumber(value);
      if (number === undefined) return wanted('a number');
      const digits = typeof value === 'string' ? value.trim() : '';
      return { value: /^-?\d+$/.test(digits) && !Number.isSafeInteger(number) ? digits : number + 0 };
    }
    case 'boolean': {
      const word = text?.trim().toLowerCase() ?? '';
      if (['true', 'yes', 'on', '1'].includes(word)) return { value: true };
      return ['false', 'no', 'off', '0'].includes(word) ? { value: false } : wanted('true or false');
    }
    case 'select': {
      const options = declared.options ?? [];
      if (text !== undefined && options.includes(text)) return { value: text };
      return wanted(listOf(options.map(show), 'or'), didYouMean(text, options));
    }
    default:
      return text === undefined ? wanted('text') : { value: text };
  }
}
