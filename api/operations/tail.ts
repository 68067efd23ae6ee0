import type { Page } from '../../runtime/contract/schemas.ts';

export type ReadPage<Entry> = (cursor: string | undefined) => Promise<Page<Entry>>;

/**
 * The entries of a run's history or log after `cursor`, read on from the last one at each of `changes`.
 * Nothing is queued for the reader, so a slow one costs a page of memory and holds up no run.
 */
export async function* tail<Entry extends { seq: number }>(
  changes: AsyncIterable<unknown> | Iterable<unknown>,
  readPage: ReadPage<Entry>,
  cursor?: string,
): AsyncGenerator<Entry> {
  for await (const _ of changes) {
    let page: Page<Entry>;
    do {
      page = await readPage(cursor);
      for (const entry of page.items) {
        cursor = String(entry.seq);
        yield entry;
      }
    } while (page.nextCursor !== null);
  }
}
