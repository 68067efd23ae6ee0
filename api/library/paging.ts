import { z } from 'zod';
import type { Page } from '../engine.ts';

export const pageLimit = z.number().int().min(1).max(1000).default(50);
export const badCursor = 'Expected the nextCursor of an earlier page';
/** A page of records whose ids are UUIDs. */
export const idPage = z.strictObject({ limit: pageLimit, cursor: z.uuid(badCursor).optional() });

/** Makes a page of rows that were read with a limit of one more, which tells whether another follows. */
export function pageOf<Item>(rows: Item[], limit: number, cursorOf: (last: Item) => string): Page<Item> {
  const items = rows.slice(0, limit);
  const last = items.at(-1);
  return { items, nextCursor: rows.length > limit && last !== undefined ? cursorOf(last) : null };
}
