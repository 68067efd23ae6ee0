// The items of an `each`, and the results that they have given so far.
import { asText, type Json, type JsonObject } from '../json.ts';

/** The items are every combination of one value from each list. A plain `each` has one list, and a matrix several. */
export type Items = readonly { key: string; values: readonly Json[] }[];

export function countItems(items: Items): number {
  return items.reduce((count, { values }) => count * values.length, 1);
}

/** Returns the values of one item under their keys. The first key varies slowest. */
export function itemAt(items: Items, index: number): JsonObject {
  let stride = countItems(items);
  return Object.fromEntries(
    items.map(({ key, values }) => {
      stride /= values.length;
      return [key, values[Math.floor(index / stride) % values.length] ?? null];
    }),
  );
}

const maxLabelLength = 60;

/** Names an item by its value where that is short, and otherwise by its position. */
export function labelOfItem(items: Items, index: number): string {
  const values = Object.entries(itemAt(items, index));
  if (!values.every(([, value]) => mayBeShort(value))) return `item ${index}`;
  const text = values.map(([key, value]) => (values.length > 1 ? `${key}=${asText(value)}` : asText(value))).join(', ');
  return `item ${text.length <= maxLabelLength ? JSON.stringify(text) : index}`;
}

/** Every item of a matrix repeats its values, so whether a list or an object is short is found only once. */
const shortness = new WeakMap<object, boolean>();

function mayBeShort(value: Json): boolean {
  if (typeof value !== 'object' || value === null) return asText(value).length <= maxLabelLength;
  const isShort = shortness.get(value) ?? asText(value).length <= maxLabelLength;
  shortness.set(value, isShort);
  return isShort;
}

export type ItemResult = { output: Json; error?: undefined } | { error: string };

/** Results are kept in chunks, so that adding one copies a chunk and not all the results so far. */
export type ItemResults<Result = ItemResult> = readonly (readonly (Result | null)[] | null)[];

const chunkLength = 128;

export function resultAt<Result>(results: ItemResults<Result>, index: number): Result | undefined {
  return results[Math.floor(index / chunkLength)]?.[index % chunkLength] ?? undefined;
}

export function withResult<Result>(results: ItemResults<Result>, index: number, result: Result): ItemResults<Result> {
  const place = Math.floor(index / chunkLength);
  return withEntry(results, place, withEntry(results[place] ?? [], index % chunkLength, result));
}

/** Returns the indices that have a result. */
export function indicesOf(results: ItemResults<unknown>): number[] {
  return results.flatMap((chunk, place) =>
    (chunk ?? []).flatMap((result, index) => (result === null ? [] : place * chunkLength + index)),
  );
}

export function withoutFailures(results: ItemResults): ItemResults {
  return results.map((chunk) => chunk?.map((result) => (result?.error === undefined ? result : null)) ?? null);
}

function withEntry<Entry>(list: readonly (Entry | null)[], index: number, entry: Entry): (Entry | null)[] {
  const copy = [...list];
  while (copy.length < index) copy.push(null);
  copy[index] = entry;
  return copy;
}
