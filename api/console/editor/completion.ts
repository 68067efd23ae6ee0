// Completes a template's fields and their values from its JSON Schema.
import type { Completion, CompletionContext, CompletionResult } from '@codemirror/autocomplete';
import { isMap, isScalar, isSeq, parseDocument } from 'yaml';
import { asText, type Json, type JsonObject } from '../../../machines/json.ts';
import { alternativesIn } from '../forms/alternatives.ts';
import { declaredKeysOf, optionsOf, type Parts, type SchemaDocument, textOf, typesOf } from '../forms/schema.ts';

/** This stands in for the word at the cursor, so that the parser can say where in the template that word is. */
const marker = 'runchart0cursor';

/** One level on the way to the cursor. `siblings` are the fields of that level's map, which decide its conditions. */
interface Level {
  key: string | number;
  siblings?: JsonObject;
}

export function completeTemplate(schema: SchemaDocument, context: CompletionContext): CompletionResult | null {
  const { state, pos, explicit } = context;
  const { from } = context.matchBefore(/[\w.]*/) ?? { from: pos };
  const line = state.doc.lineAt(pos);
  const before = state.sliceDoc(line.from, from);
  const isValue = /:\s+["']?$/.test(before);
  if (from === pos && !explicit && !isValue) return null;
  if (!isValue && !/(^[\s-]*|[{[,]\s*)$/.test(before)) return null;

  const hasColon = /^[\w.]*:/.test(state.sliceDoc(pos, line.to));
  const after = state.sliceDoc(pos).replace(/^[\w.]*/, '');
  const text = `${state.sliceDoc(0, from)}${marker}${isValue || hasColon ? '' : ': '}${after}`;
  const levels = levelsTo(parseDocument(text, { uniqueKeys: false }).contents);
  if (!levels) return null;

  const last = levels.at(-1);
  const outer = isValue ? levels : levels.slice(0, -1);
  const parts = outer.reduce((around, { key, siblings }) => {
    // A condition may be in any alternative, and every alternative may be what the author means.
    const all = widened(schema, around, siblings);
    return typeof key === 'number' ? schema.itemOf(all, key) : all.flatMap((part) => schema.propertyOf([part], key));
  }, schema.root);
  const all = widened(schema, parts, isValue ? undefined : last?.siblings);
  // An item of a list may be a plain value as well as a map.
  const mayBeValue =
    isValue || (typeof outer.at(-1)?.key === 'number' && Object.keys(last?.siblings ?? {}).length === 0);
  const options = [
    ...(isValue ? [] : fieldsIn(schema, all, last?.siblings ?? {}, hasColon)),
    ...(mayBeValue ? valuesIn(all) : []),
  ];
  return options.length > 0 ? { from, options, validFor: /^[\w.]*$/ } : null;
}

/** Finds the way to the marker, whether that is a key or a value. */
function levelsTo(node: unknown): Level[] | undefined {
  if (isScalar(node)) return node.value === marker ? [] : undefined;
  if (isSeq(node)) {
    for (const [key, item] of node.items.entries()) {
      const inner = levelsTo(item);
      if (inner) return [{ key }, ...inner];
    }
  }
  if (!isMap(node)) return undefined;
  const textOrNull = (each: unknown): string | null => (isScalar(each) ? String(each.value) : null);
  for (const { key, value } of node.items) {
    const inner = levelsTo(key) ?? levelsTo(value);
    if (!inner) continue;
    const others = node.items.filter((item) => textOrNull(item.key) !== marker);
    const siblings = Object.fromEntries(others.map((item) => [textOrNull(item.key), textOrNull(item.value)]));
    return [{ key: textOrNull(key) ?? '', siblings }, ...inner];
  }
  return undefined;
}

/** Adds every alternative, and the consequences of the conditions that hold for this value. */
function widened(schema: SchemaDocument, parts: Parts, value: Json | undefined): Parts {
  const all = new Set(parts);
  for (const part of all) {
    const consequences = value === undefined ? [] : schema.consequencesOf(part, value);
    for (const more of [...schema.partsOf(alternativesIn([part]).flat()), ...consequences]) all.add(more);
  }
  return [...all];
}

function fieldsIn(schema: SchemaDocument, parts: Parts, written: JsonObject, hasColon: boolean): Completion[] {
  return declaredKeysOf(parts)
    .filter((key) => !Object.hasOwn(written, key))
    .map((key) => ({
      label: key,
      apply: hasColon ? key : `${key}: `,
      info:
        textOf(
          parts.flatMap((part) => schema.propertyOf([part], key)),
          'description',
        ) || undefined,
    }));
}

function valuesIn(parts: Parts): Completion[] {
  const completions = parts.flatMap((part) => {
    const values = optionsOf([part]) ?? (typesOf([part]).includes('boolean') ? [true, false] : []);
    return values.map((value) => ({ label: asText(value), info: textOf([part], 'description') || undefined }));
  });
  return [...new Map(completions.filter(({ label }) => label).map((each) => [each.label, each])).values()];
}
