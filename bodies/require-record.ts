import { validate as isUuid } from 'uuid';
import { RunchartError } from '../machines/errors.ts';

/**
 * Returns the record with this UUID, or throws `not-found`. An id that is no UUID is not sent to the database, which
 * would refuse it.
 */
export async function requireRecord<Row>(noun: string, id: string, find: () => Promise<Row | undefined>): Promise<Row> {
  const row = isUuid(id) && (await find());
  if (row) return row;
  throw new RunchartError('not-found', `There is no ${noun} ${JSON.stringify(String(id).slice(0, 200))}`);
}
