import { Ajv, type ErrorObject, type Options, type ValidateFunction } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { messageOf, shorten } from './errors.ts';
import { isObject, type Json, type JsonObject, own } from './json.ts';
import { candidateSamples } from './json-schema-sample.ts';
import { schemaLimits } from './limits.ts';
import type { JsonSchema } from './template/model.ts';
import { describe, didYouMean, listOf, pathText, show, typeNames } from './template/wording.ts';
import { Budget, OverBudgetError } from './validation/budget.ts';
import { addFormats, meter, meteringOptions, withBudget } from './validation/metered-ajv.ts';
import { schemaSize, schemaSizeLimit } from './validation/schema-size.ts';

type Draft = typeof Ajv | typeof Ajv2019 | typeof Ajv2020;

const drafts = new Map<string, Draft>([
  ['json-schema.org/draft-06/schema', Ajv],
  ['json-schema.org/draft-07/schema', Ajv],
  ['json-schema.org/draft/2019-09/schema', Ajv2019],
  ['json-schema.org/draft/2020-12/schema', Ajv2020],
]);

// Strict mode is off, because the standard allows unknown keywords. `ownProperties` keeps `constructor` from seeming
// present.
const options: Options = {
  strict: false,
  allErrors: true,
  verbose: true,
  logger: false,
  ownProperties: true,
  ...meteringOptions,
};

const maxViolations = 50;
const maxViolationsLength = 8000;
const maxCached = 500;
const validators = new Map<string, ValidateFunction>();
const schemaCheckers = new Map<Draft, Ajv>();

/** Returns the reason why a value is not a JSON Schema, or undefined if it is one. */
export function schemaProblem(schema: unknown): string | undefined {
  if (typeof schema !== 'boolean' && !isObject(schema)) return `it must be an object, not ${describe(schema)}`;
  if (schemaSize(schema) > schemaLimits.size) return `it is over ${schemaSizeLimit}`;
  try {
    validatorOf(schema);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/**
 * Returns the first ways in which a value breaks a schema. The list is empty if the value fits. A value that takes too many
 * steps to check does not fit. The parts of one value can share its budget.
 *
 * @example violationsOf({ required: ['verdict'] }, {}) // ['verdict is required']
 */
export function violationsOf(schema: JsonSchema, value: Json, budget = new Budget(value)): string[] {
  const validate = validatorOf(schema);
  try {
    return withBudget(budget, () => validate(value)) ? [] : explainFirst(validate.errors ?? [], value);
  } catch (error) {
    // References that lead back to themselves overflow the stack, as a format does on megabytes of text.
    if (!(error instanceof OverBudgetError || error instanceof RangeError)) throw error;
    const why = error instanceof RangeError ? 'it nests too deeply' : error.message;
    return [`the check was stopped, as ${why}. Simplify the schema's patterns, references and alternatives`];
  } finally {
    // The errors refer to the value, which the cached validator would otherwise keep in memory.
    validate.errors = null;
  }
}

/** Returns a value that fits the schema, for a dry run. If none is found, it returns the first candidate. */
export function sampleOf(schema: JsonSchema | undefined): Json {
  const candidates = candidateSamples(schema ?? true);
  const budget = new Budget(candidates);
  const fitting =
    schema === undefined
      ? -1
      : candidates.findIndex((candidate) => violationsOf(schema, candidate, budget).length === 0);
  return candidates[Math.max(fitting, 0)] ?? null;
}

function validatorOf(schema: JsonSchema): ValidateFunction {
  const key = JSON.stringify(schema);
  const validate =
    validators.get(key) ??
    withBudget(new Budget(schema), () => compile(typeof schema === 'boolean' ? { allOf: [schema] } : schema));
  // A Map keeps the order of insertion, so its first key is the least recently used.
  validators.delete(key);
  validators.set(key, validate);
  if (validators.size > maxCached) validators.delete(validators.keys().next().value as string);
  return validate;
}

// `$async` is dropped, because Ajv would then return a promise, which a caller would mistake for "valid".
function compile({ $schema, $async: _, ...schema }: JsonObject): ValidateFunction {
  const draft = draftOf($schema, schema);
  const checker = checkerOf(draft);
  if (!checker.validateSchema(schema)) {
    // The later errors at one place only restate the first for the other branches of an `anyOf`.
    const firstAtEachPlace = new Map(checker.errors?.toReversed().map((error) => [error.instancePath, error]));
    throw new Error(explainFirst([...firstAtEachPlace.values()], schema).join('; '));
  }
  // An instance remembers every `$id` that it has seen, so each schema gets its own.
  const ajv = new draft({ ...options, validateSchema: false });
  addFormats(ajv);
  ajv.removeKeyword('id');
  return meter(ajv).compile(schema);
}

/** A schema that names no draft is read as 2020-12, unless it is valid only as draft 7. */
function draftOf(uri: Json | undefined, schema: JsonObject): Draft {
  if (uri === undefined) {
    return !checkerOf(Ajv2020).validateSchema(schema) && checkerOf(Ajv).validateSchema(schema) ? Ajv : Ajv2020;
  }
  const draft = drafts.get(String(uri).replace(/^https?:\/\/|#$/g, ''));
  if (!draft) throw new Error(`$schema must name draft-07, 2019-09 or 2020-12, not ${show(uri)}`);
  return draft;
}

function checkerOf(draft: Draft): Ajv {
  const checker = schemaCheckers.get(draft) ?? meter(new draft(options));
  schemaCheckers.set(draft, checker);
  return checker;
}

function explainFirst(errors: readonly ErrorObject[], root: Json): string[] {
  const violations = new Set<string>();
  let length = 0;
  for (const [index, error] of errors.entries()) {
    // Alternatives often repeat an error, so more errors are read than are listed.
    if (violations.size === maxViolations || length > maxViolationsLength || index === 10 * maxViolations) {
      return [...violations, 'there is more that is not listed'];
    }
    const violation = shorten(explain(error, root), maxViolationsLength / 2);
    if (!violations.has(violation)) length += violation.length;
    violations.add(violation);
  }
  return [...violations];
}

function explain({ keyword, params, message, data, instancePath }: ErrorObject, root: Json): string {
  const path = pathOf(instancePath, root);
  const place = pathText(path) || 'the value';
  switch (keyword) {
    case 'required':
      return `${pathText([...path, params.missingProperty])} is required`;
    case 'additionalProperties':
    case 'unevaluatedProperties':
      return `${pathText([...path, params.additionalProperty ?? params.unevaluatedProperty])} is not allowed`;
    case 'false schema':
      return `${place} is not allowed`;
    case 'type': {
      const types = [params.type].flat().map((type: string) => own(typeNames, type) ?? type);
      return `${place} must be ${listOf(types, 'or')}, not ${describe(data)}`;
    }
    case 'const':
      return `${place} must be ${show(params.allowedValue)}, not ${show(data)}`;
    case 'enum': {
      const allowed: Json[] = params.allowedValues;
      const hint = didYouMean(data, allowed.filter((each) => typeof each !== 'object' || each === null).map(String));
      return `${place} must be ${listOf(
        allowed.map((each, index) => (index < 40 ? show(each) : '')),
        'or',
      )}, not ${show(data)}${hint && `.${hint}`}`;
    }
    default:
      return `${place} ${message?.replace('NOT', 'not')}${typeof data === 'object' ? '' : `, but is ${show(data)}`}`;
  }
}

/**
 * Converts a JSON Pointer to a path. The pointer does not say whether `0` is an index or a key, so the value is
 * consulted.
 */
function pathOf(pointer: string, root: Json): (string | number)[] {
  let value: Json | undefined = root;
  return pointer
    .split('/')
    .slice(1)
    .map((escaped) => {
      const key = escaped.replaceAll('~1', '/').replaceAll('~0', '~');
      const inList = Array.isArray(value);
      value = own(value as JsonObject, key);
      return inList ? Number(key) : key;
    });
}
