// Schemas and paging helpers that many operations share.
import { z } from 'zod';
import { isObject, type JsonObject } from '../../machines/json.ts';
import { maxPageBytes } from '../../machines/limits.ts';

/** The object passes through untouched, because a schema that copied it would lose a key called `__proto__`. */
export const anyObject: z.ZodType<JsonObject, Record<string, unknown>> = z
  .custom<JsonObject>(isObject, 'Expected an object')
  .meta({ type: 'object' });
export const anyValue = z
  .custom<unknown>((value) => value !== undefined, 'Required')
  .meta({ type: ['object', 'array', 'string', 'number', 'boolean', 'null'] });

/** An id that the handler looks up. It is not checked, so a malformed id is refused as `not-found`, like an unknown one. */
export const lookupId = z.custom<string>().meta({ type: 'string' });

export interface PageQuery {
  /** Default 50, at most 1,000. */
  limit?: number;
  /** The `nextCursor` of the page before. */
  cursor?: string;
}

export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

export const pageLimit = z.number().int().min(1).max(1000).default(50).describe('Default 50');
export const badCursor = 'Expected the nextCursor of an earlier page';

/** The input of a list whose cursors fit this schema. */
export function pageQuery<Cursor extends z.ZodType>(
  cursor: Cursor,
): z.ZodObject<{ limit: typeof pageLimit; cursor: z.ZodOptional<Cursor> }, z.core.$strict> {
  return z.strictObject({
    limit: pageLimit,
    cursor: cursor.optional().describe('The `nextCursor` of the page before'),
  });
}

/** The input of a list of records whose ids are UUIDs. */
export const idPage = pageQuery(z.uuid(badCursor));

/** The output of a list. */
export function pageSchema(item: z.ZodType): z.ZodType {
  return z.object({ items: z.array(item), nextCursor: z.string().nullable() });
}

/**
 * Makes a page. Read one row more than `limit`: the extra row shows that another page follows. The page ends early where
 * it would pass `maxPageBytes`.
 */
export function pageOf<Item>(rows: Item[], limit: number, cursorOf: (last: Item) => string): Page<Item> {
  const items: Item[] = [];
  let bytes = 0;
  for (const row of rows.slice(0, limit)) {
    bytes += Buffer.byteLength(
      JSON.stringify(row, (_, value) => (typeof value === 'bigint' ? String(value) : value)) ?? '',
    );
    if (bytes > maxPageBytes && items.length > 0) break;
    items.push(row);
  }
  return pageOfBatch({ rows: items, hasMore: rows.length > items.length }, (item) => item, cursorOf);
}

/** Makes a page of what `readBatch` has read. Use the two where rows can be large, so that no more of them are loaded than fit. */
export function pageOfBatch<Row, Item>(
  { rows, hasMore }: { rows: Row[]; hasMore: boolean },
  view: (row: Row) => Item,
  cursorOf: (last: Item) => string,
): Page<Item> {
  const items = rows.map((row) => view(row));
  const last = items.at(-1);
  return { items, nextCursor: hasMore && last !== undefined ? cursorOf(last) : null };
}
