import { isObject, type Json } from '../json.ts';
import { schemaLimits } from '../limits.ts';

/** These hold data or prose, which is not compiled. */
const uncompiled = ['enum', 'const', 'examples', 'default', 'description', 'title'];
const namedSchemas = ['properties', 'patternProperties', '$defs', 'definitions', 'dependentSchemas', 'dependencies'];
const charactersPerUnit = 20;
/** Each schema is compiled by an instance of Ajv that is made for it. */
const unitsPerSchema = 8;
/** A Unicode property such as `\p{L}` stands for hundreds of ranges. */
const unitsPerProperty = 10;

/** Measures the work of compiling a schema: about one unit for each subschema and each keyword. */
export function schemaSize(schema: Json, keyword = ''): number {
  if (typeof schema === 'string') return 1 + (keyword === 'pattern' ? patternSize(schema) : 0);
  if (Array.isArray(schema)) return schema.reduce<number>((size, item) => size + schemaSize(item), 1);
  if (!isObject(schema)) return 1;
  let size = 1;
  for (const [key, member] of Object.entries(schema)) {
    if (keyword === 'patternProperties') size += patternSize(key);
    if (namedSchemas.includes(keyword)) size += schemaSize(member);
    else size += uncompiled.includes(key) ? 1 : schemaSize(member, key);
  }
  return size;
}

function patternSize(pattern: string): number {
  return Math.floor(pattern.length / charactersPerUnit) + unitsPerProperty * (pattern.match(/\\p\{/gi)?.length ?? 0);
}

/** Returns the size of the distinct schemas in a template, wherever they stand. */
export function sizeOfSchemasIn(template: Json | undefined): number {
  const sizes = new Map<string, number>();
  const visit = (value: Json | undefined, isInput: boolean): void => {
    if (typeof value !== 'object' || value === null) return;
    for (const [key, member] of Object.entries(value)) {
      if (key === 'outputSchema' || (key === 'schema' && isInput))
        sizes.set(JSON.stringify(member), schemaSize(member));
      else visit(member, key === 'inputs' || (isInput && Array.isArray(value)));
    }
  };
  visit(template, false);
  return [...sizes.values()].reduce((sum, size) => sum + unitsPerSchema + size, 0);
}

export const schemaSizeLimit = `the limit of ${schemaLimits.size} keywords and subschemas`;
