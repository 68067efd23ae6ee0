import { asText, type Json } from '../../../machines/json.ts';
import { typeNames } from '../../../machines/template/wording.ts';
import { counted } from '../ui/figures.ts';
import type { Parts, SchemaDocument } from './schema.ts';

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

/** Words the first constraint that a value breaks. The rarer keywords, such as `contains`, are left to the server. */
export function brokenConstraint(document: SchemaDocument, parts: Parts, value: Json): string | undefined {
  for (const part of parts) {
    for (const [keyword, wording] of Object.entries(wordings)) {
      const limit = part[keyword];
      if (limit !== undefined && !document.fits(value, [{ [keyword]: limit }])) return wording(limit);
    }
  }
  return undefined;
}
