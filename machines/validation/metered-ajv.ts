// Changes an instance of Ajv so that its validators pay for their work, and so that none of its keywords takes
// quadratic time or collects errors without end. It also corrects `multipleOf`.
import { _, type Ajv, type CodeKeywordDefinition, type KeywordCxt, Name, type Options } from 'ajv';
import formats from 'ajv-formats';
import { isObject, type Json } from '../json.ts';
import { Budget, OverBudgetError } from './budget.ts';
import { isMultipleOf } from './multiple-of.ts';
import { patternMatcher } from './pattern.ts';

/** A keyword that goes through a list or an object has failed at its first error, and stops looking after this many. */
const maxErrorsPerKeyword = 100;
/** Alternatives that refer to each other can double their errors at each level, and each error takes memory. */
const maxErrors = 100_000;

const memberLoops = ['items', 'additionalItems', 'unevaluatedItems'];
const keyLoops = ['additionalProperties', 'patternProperties', 'propertyNames', 'unevaluatedProperties'];
const readsKeys = [...keyLoops, 'minProperties', 'maxProperties'];
const readsText = ['minLength', 'maxLength', 'format'];
const listsInSchema = [
  'properties',
  'required',
  'dependencies',
  'dependentRequired',
  'dependentSchemas',
  'prefixItems',
];
const references = ['$ref', '$dynamicRef', '$recursiveRef'];

/** This is the variable in which Ajv's generated code counts its errors. */
const errors = new Name('errors');

// Validators are made once, and take no context. A validation is synchronous, so they can find its budget here.
let current = new Budget(null);

/** Runs validators of metered instances. They throw an OverBudgetError when the budget is spent. */
export function withBudget<Result>(budget: Budget, validate: () => Result): Result {
  const outer = current;
  current = budget;
  try {
    return validate();
  } finally {
    current = outer;
  }
}

/** Ajv tells its patterns apart by their `toString`. */
function regExp(source: string): { test(text: string): boolean; toString(): string } {
  const matches = patternMatcher(source);
  return { test: (text) => matches(text, current), toString: () => source };
}

/** A metered instance is made with these options. Inlining would compile a definition again for each reference to it. */
export const meteringOptions: Options = {
  inlineRefs: false,
  code: { regExp: Object.assign(regExp, { code: 'regExp' }), optimize: false },
};

let matchesUrl: ReturnType<typeof patternMatcher> | undefined;

export function addFormats(ajv: Ajv): void {
  formats.default(ajv);
  // Of the standard formats, only this one's expression takes more than linear time.
  ajv.addFormat('url', (text) => {
    matchesUrl ??= patternMatcher((formats.default.get('url') as RegExp).source, 'iu');
    return matchesUrl(text, current);
  });
}

export function meter(ajv: Ajv): Ajv {
  for (const keyword of Object.keys(ajv.RULES.all)) {
    // Each instance has its own copy of a keyword's definition.
    const definition = ajv.getKeyword(keyword) as CodeKeywordDefinition;
    const { code } = definition;
    if (!code) continue;
    definition.code = (cxt, type) => {
      chargeKeyword(cxt);
      chargeSubschemas(cxt);
      if (keyword === 'patternProperties') defineEvaluatedProperties(cxt);
      if (keyword === 'uniqueItems') checkUniqueItems(cxt);
      else if (keyword === 'multipleOf') checkMultiple(cxt);
      else if (keyword === 'const') checkAmong(cxt, [cxt.schema]);
      else if (keyword === 'enum' && cxt.schema.length > 0) checkAmong(cxt, cxt.schema);
      else code.call(definition, cxt, type);
    };
  }
  return ajv;
}

/** Ajv leaves its record of evaluated properties undefined if every alternative has failed, and would then throw. */
function defineEvaluatedProperties({ gen, it: { props } }: KeywordCxt): void {
  if (props instanceof Name) gen.assign(props, _`${props} || {}`);
}

function spend(steps: number, errorCount: number): void {
  current.spend(steps);
  if (errorCount > maxErrors) throw new OverBudgetError(`it is over the limit of ${maxErrors} failed alternatives`);
}

function chargeKeyword({ gen, keyword, schema, data }: KeywordCxt): void {
  const size = typeof schema === 'object' ? Object.keys(schema ?? {}).length : 0;
  const steps =
    (readsKeys.includes(keyword) && _`Object.keys(${data}).length * ${20 * Math.max(1, size)}`) ||
    (readsText.includes(keyword) && _`(${data}.length ?? 0) / ${keyword === 'format' ? 1 : 4}`) ||
    (listsInSchema.includes(keyword) &&
      _`${JSON.stringify(keyword.startsWith('dep') ? schema : '').length + 2 * size}`) ||
    // A reference that fails copies all the errors so far.
    (references.includes(keyword) && _`10 + ${errors} / 4`);
  if (steps) gen.code(_`${gen.scopeValue('func', { ref: spend })}(${steps}, ${errors})`);
}

/** A keyword applies each of its subschemas through `cxt.subschema`, and reports each error through `cxt.error`. */
function chargeSubschemas(cxt: KeywordCxt): void {
  const { gen, keyword } = cxt;
  const [subschema, error] = [cxt.subschema.bind(cxt), cxt.error.bind(cxt)];
  const before = [...memberLoops, ...keyLoops].includes(keyword) ? gen.const('before', errors) : undefined;
  const unlessFull = <Result>(emit: () => Result): Result => {
    if (before) gen.if(_`${errors} - ${before} < ${maxErrorsPerKeyword}`);
    const result = emit();
    if (before) gen.endIf();
    return result;
  };
  cxt.error = (...args) => unlessFull(() => error(...args));
  cxt.subschema = (...args) => {
    // Errors that an alternative discards cost time too, and no count keeps them.
    gen.code(
      _`${gen.scopeValue('func', { ref: spend })}(${['anyOf', 'oneOf', 'contains'].includes(keyword) ? 10 : 4}, ${errors})`,
    );
    const result = unlessFull(() => subschema(...args));
    // An item that `contains` passes over has done nothing wrong.
    if (keyword === 'contains') cxt.reset();
    return result;
  };
}

/** Returns a text that two values share only if JSON Schema counts them as equal. */
function canonical(value: Json): string {
  const spell = (part: Json): string => {
    current.spend(10);
    if (Array.isArray(part)) return `[${part.map(spell).join()}]`;
    if (!isObject(part)) return JSON.stringify(part);
    const keys = Object.keys(part).sort();
    return `{${keys.map((key) => `${spell(key)}:${spell(part[key] ?? null)}`).join()}}`;
  };
  const text = spell(value);
  current.spend(text.length / 4);
  return text;
}

function checkAmong(cxt: KeywordCxt, allowed: readonly Json[]): void {
  const isScalar = (value: Json): boolean => typeof value !== 'object' || value === null;
  const scalars = new Set(allowed.filter(isScalar));
  const others = new Set(allowed.filter((value) => !isScalar(value)).map(canonical));
  const isAllowed = (value: Json): boolean =>
    isScalar(value) ? scalars.has(value) : others.size > 0 && others.has(canonical(value));
  cxt.pass(_`${cxt.gen.scopeValue('func', { ref: isAllowed })}(${cxt.data})`);
}

function checkMultiple(cxt: KeywordCxt): void {
  cxt.pass(_`${cxt.gen.scopeValue('func', { ref: isMultipleOf })}(${cxt.data}, ${cxt.schemaCode})`);
}

function findDuplicate(items: readonly Json[]): [number, number] | undefined {
  const seen = new Map<string, number>();
  for (const [index, item] of items.entries()) {
    const text = canonical(item);
    // V8 gives all texts of one length the same hash once they pass 16,383 characters, so those are compared in full.
    current.spend(text.length > 16_383 ? (seen.size * text.length) / 100 : 0);
    const earlier = seen.get(text);
    if (earlier !== undefined) return [earlier, index];
    seen.set(text, index);
  }
  return undefined;
}

function checkUniqueItems(cxt: KeywordCxt): void {
  if (!cxt.schema) return;
  const { gen, data } = cxt;
  const pair = gen.const('pair', _`${gen.scopeValue('func', { ref: findDuplicate })}(${data})`);
  cxt.setParams({ j: _`${pair}[0]`, i: _`${pair}[1]` });
  cxt.fail(pair);
}
