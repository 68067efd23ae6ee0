import type { z } from 'zod';
import { own } from '../json.ts';
import type { Path } from './written.ts';

type Schema = z.core.$ZodType;

/** Returns the keys that a schema declares for the object at a path, or undefined if the object accepts any key. */
export function keysAt(schema: Schema, path: Path): string[] | undefined {
  const [first, ...rest] = path;
  const found = definitionsOf(schema).map((def) => {
    if (def.type === 'array') return first === undefined ? [] : keysAt(def.element, rest);
    if (def.type === 'record' && first !== undefined) return keysAt(def.valueType, rest);
    if (def.type !== 'object') return ['record', 'any', 'unknown', 'custom'].includes(def.type) ? undefined : [];
    if (first === undefined) return Object.keys(def.shape);
    const member = own(def.shape, String(first));
    return member ? keysAt(member, rest) : [];
  });
  return found.includes(undefined) ? undefined : [...new Set(found.flatMap((keys) => keys ?? []))];
}

/** Returns a schema's definition without wrappers such as `optional`. A union or an intersection has several. */
function definitionsOf(schema: Schema): z.core.$ZodTypes['_zod']['def'][] {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if ('innerType' in def) return definitionsOf(def.innerType);
  switch (def.type) {
    case 'lazy':
      return definitionsOf(def.getter());
    case 'pipe':
      return definitionsOf(def.in._zod.def.type === 'transform' ? def.out : def.in);
    case 'union':
      return def.options.flatMap(definitionsOf);
    case 'intersection':
      return [def.left, def.right].flatMap(definitionsOf);
    default:
      return [def];
  }
}
