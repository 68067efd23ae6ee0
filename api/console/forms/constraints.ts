import { asText, isObject, type Json, type JsonObject } from '../../../machines/json.ts';
import { typeNames } from '../../../machines/template/wording.ts';
import { counted } from '../ui/figures.ts';
import { labelOfKey } from './place.ts';
import { listIn, onlyRequires, type Parts, requiredKeysOf, type SchemaDocument, textOf } from './schema.ts';

export const formatExamples: Readonly<Record<string, string>> = {
  date: '2030-01-31',
  time: '09:00:00Z',
  'date-time': '2030-01-31T09:00:00Z',
  duration: 'PT1H30M',
  email: 'name@example.com',
  uri: 'https://example.com',
};

/** These keywords say something of a value itself, and not of its properties or items. */
const wordings: Record<string, (limit: Json) => string> = {
  type: (types) =>
    `This must be ${[types]
      .flat()
      .map((type) => typeNames[asText(type)] ?? type)
      .join(' or ')}.`,
  minimum: (limit) => `This must be at least ${limit}.`,
  maximum: (limit) => `This must be at most ${limit}.`,
  exclusiveMinimum: (limit) => `This must be more than ${limit}.`,
  exclusiveMaximum: (limit) => `This must be less than ${limit}.`,
  multipleOf: (factor) => `This must be a multiple of ${factor}.`,
  minLength: (limit) => `This must have at least ${counted(Number(limit), 'character')}.`,
  maxLength: (limit) => `This must have at most ${counted(Number(limit), 'character')}.`,
  pattern: (pattern) => `This must match ${pattern}`,
  format(format) {
    const example = formatExamples[asText(format)];
    return `This must have the format "${format}"${example ? `, as ${example} has` : ''}.`;
  },
  minItems: (limit) => `This must have at least ${counted(Number(limit), 'item')}.`,
  maxItems: (limit) => `This must have at most ${counted(Number(limit), 'item')}.`,
  uniqueItems: () => 'No two items may be the same.',
  minProperties: (limit) => `This must have at least ${counted(Number(limit), 'field')} filled in.`,
  maxProperties: (limit) => `This must have at most ${counted(Number(limit), 'field')} filled in.`,
  not: (schema) => `This must not fit ${JSON.stringify(schema)}`,
  propertyNames: (schema) => `Each name must fit ${JSON.stringify(schema)}`,
};

/** Words the first constraint that a value breaks. The rarer keywords, such as `unevaluatedItems`, are left to the server. */
export function brokenConstraint(document: SchemaDocument, parts: Parts, value: Json): string | undefined {
  for (const part of parts) {
    for (const [keyword, wording] of Object.entries(wordings)) {
      const limit = part[keyword];
      if (limit !== undefined && !document.fits(value, [{ [keyword]: limit }])) return wording(limit);
    }
    const problem = brokenContains(document, part, value) ?? brokenChoiceOfFields(document, parts, part, value);
    if (problem) return problem;
  }
  return undefined;
}

function brokenContains(document: SchemaDocument, part: JsonObject, value: Json): string | undefined {
  const { contains, minContains = 1, maxContains = Infinity } = part;
  if (contains === undefined || !Array.isArray(value)) return undefined;
  const wanted = document.partsOf([contains]);
  const count = value.filter((item) => document.fits(item, wanted)).length;
  const schema = JSON.stringify(contains);
  if (count < Number(minContains)) return `At least ${counted(Number(minContains), 'item')} must fit ${schema}`;
  return count > Number(maxContains)
    ? `No more than ${counted(Number(maxContains), 'item')} may fit ${schema}`
    : undefined;
}

/** Alternatives that only require different properties have no selector, so nothing else says which to fill in. */
function brokenChoiceOfFields(
  document: SchemaDocument,
  parts: Parts,
  part: JsonObject,
  value: Json,
): string | undefined {
  if (!isObject(value)) return undefined;
  const labelOf = (key: string): string => textOf(document.propertyOf(parts, key), 'title') || labelOfKey(key);
  for (const keyword of ['anyOf', 'oneOf']) {
    const branches = listIn(part[keyword]).map((branch) => document.partsOf([branch]));
    if (branches.length === 0 || !branches.every(onlyRequires)) continue;
    const count = branches.filter((branch) => document.fits(value, branch)).length;
    const names = branches.map((branch) => requiredKeysOf(branch).map(labelOf).join(' and ')).join(', or ');
    if (count === 0) return `Fill in ${names}.`;
    if (count > 1 && keyword === 'oneOf') return `Fill in only one of these: ${names}.`;
  }
  return undefined;
}
