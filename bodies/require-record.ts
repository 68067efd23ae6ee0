import { validate as isUuid } from 'uuid';
import { RunchartError } from '../machines/errors.ts';

/** The record with this UUID, or a `not-found` error. Other text never reaches the database, which would refuse it. */
export async function requireRecord<Row>(noun: string, id: string, find: () => Promise<Row | undefined>): Promise<Row> {
  const row = isUuid(id) && (await find());
  if (row) return row;
  throw new RunchartError('not-found', `There is no ${noun} ${JSON.stringify(String(id).slice(0, 200))}`);
}
