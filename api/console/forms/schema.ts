// Reads a JSON Schema as far as a form or the editor's completion needs.
import { dereference, type Schema, validate } from '@cfworker/json-schema';
import { asText, isObject, type Json, type JsonObject, own } from '../../../machines/json.ts';

/** Schemas that one value must all fit. They are kept apart, because merging them would need a rule for each keyword. */
export type Parts = readonly JsonObject[];

/** This stands for the schema `false`, which nothing fits. */
const nothing: JsonObject = { enum: [] };

/** A schema whose references can be followed. Its validator uses no `eval`, which the content security policy forbids. */
export class SchemaDocument {
  readonly root: Parts;
  readonly #byUri: Record<string, Schema | boolean>;

  constructor(schema: Json) {
    // The library marks each subschema with its URI, so it is given a copy.
    const copy = structuredClone(schema);
    try {
      this.#byUri = dereference(copy as Schema);
      this.root = this.partsOf([copy]);
    } catch {
      // The library refuses a few schemas that the server takes. Their values are typed in as JSON, for the server to check.
      this.#byUri = {};
      this.root = [];
    }
  }

  /** Gives these schemas with all that they include through `$ref` and `allOf`, each once. */
  partsOf(schemas: readonly (Json | undefined)[]): Parts {
    const found = new Set(schemas);
    // A set's iterator also visits what is added on the way.
    for (const schema of found) {
      if (!isObject(schema)) continue;
      if (typeof schema.__absolute_ref__ === 'string') found.add(this.#byUri[schema.__absolute_ref__] as Json);
      for (const included of listIn(schema.allOf)) found.add(included);
    }
    return [...found].flatMap<JsonObject>((schema) => (isObject(schema) ? schema : schema === false ? nothing : []));
  }

  propertyOf(parts: Parts, key: string): Parts {
    return this.partsOf(
      parts.flatMap(({ properties, patternProperties, additionalProperties }) => {
        const named = isObject(properties) ? own(properties, key) : undefined;
        const matching = entriesIn(patternProperties).filter(([pattern]) => new RegExp(pattern, 'u').test(key));
        return named === undefined && matching.length === 0
          ? [additionalProperties]
          : [named, ...matching.map(([, schema]) => schema)];
      }),
    );
  }

  /** Gives the schemas of a list's item. A tuple's are in `prefixItems`, or before draft 2020-12 in `items`. */
  itemOf(parts: Parts, index: number): Parts {
    return this.partsOf(
      parts.map(({ prefixItems, items, additionalItems }) =>
        Array.isArray(items) ? (items[index] ?? additionalItems) : (listIn(prefixItems)[index] ?? items),
      ),
    );
  }

  fits(value: Json, parts: Parts): boolean {
    return parts.every((part) => validate(value, part as Schema, '2020-12', this.#byUri).valid);
  }

  /** Gives the schemas that one part's `if` and its dependent keywords add for this value. */
  consequencesOf(part: JsonObject, value: Json): Parts {
    const branch =
      part.if === undefined ? undefined : this.fits(value, this.partsOf([part.if])) ? part.then : part.else;
    const dependents = [part.dependentRequired, part.dependentSchemas, part.dependencies]
      .flatMap(entriesIn)
      .filter(([key]) => isObject(value) && Object.hasOwn(value, key))
      .map(([, dependent]) => (Array.isArray(dependent) ? { required: dependent } : dependent));
    return this.partsOf([branch, ...dependents]);
  }
}

export function listIn(value: Json | undefined): readonly Json[] {
  return Array.isArray(value) ? value : [];
}

export function entriesIn(value: Json | undefined): [string, Json][] {
  return isObject(value) ? Object.entries(value) : [];
}

/** Gives the value of a keyword in the first part that has it. */
export function keywordOf(parts: Parts, keyword: string): Json | undefined {
  return parts.find((part) => part[keyword] !== undefined)?.[keyword];
}

export function textOf(parts: Parts, keyword: 'title' | 'description' | 'format'): string {
  return asText(keywordOf(parts, keyword));
}

export function isConditional(part: JsonObject): boolean {
  return ['if', 'dependentRequired', 'dependentSchemas', 'dependencies'].some((keyword) => keyword in part);
}

export function onlyRequires(parts: Parts): boolean {
  return parts.every((part) => Object.keys(part).join() === 'required');
}

export function declaredKeysOf(parts: Parts): string[] {
  return [...new Set(parts.flatMap(({ properties }) => entriesIn(properties).map(([key]) => key)))];
}

export function requiredKeysOf(parts: Parts): string[] {
  return parts.flatMap(({ required }) => listIn(required).map(asText));
}

/** Gives the values that every part allows, or undefined if no part lists any. */
export function optionsOf(parts: Parts): readonly Json[] | undefined {
  const lists = parts.flatMap((part) =>
    'const' in part ? [[part.const]] : Array.isArray(part.enum) ? [part.enum] : [],
  );
  const texts = lists.map((list) => new Set(list.map((option) => JSON.stringify(option))));
  return lists[0]?.filter((option) => texts.every((allowed) => allowed.has(JSON.stringify(option))));
}

/** Gives the types that every part allows. Where none is stated, the keywords may still suggest one. */
export function typesOf(parts: Parts): string[] {
  const lists = parts.flatMap(({ type }) => (type === undefined ? [] : [[type].flat().map(asText)]));
  const allows = (list: string[], type: string): boolean =>
    list.includes(type) || (type === 'integer' && list.includes('number'));
  if (lists.length > 0) return [...new Set(lists.flat())].filter((type) => lists.every((list) => allows(list, type)));
  const has = (...keywords: string[]): boolean => keywords.some((keyword) => keywordOf(parts, keyword) !== undefined);
  if (has('properties', 'required', 'additionalProperties')) return ['object'];
  return has('items', 'prefixItems') ? ['array'] : [];
}
