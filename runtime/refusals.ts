import { driverError, isDeadlock, isOutage } from '../db/database.ts';
import { messageOf, RunchartError } from '../machines/errors.ts';

export function engineClosed(): RunchartError {
  return new RunchartError('engine-closed', 'The engine has been closed');
}

/**
 * Gives the error that a caller should see. A database outage becomes `database-unavailable`, and a file for which there
 * is no room `storage-unavailable`.
 */
export function asRefusal(error: unknown): unknown {
  const cause = driverError(error);
  if (['ENOSPC', 'EDQUOT'].includes((cause as NodeJS.ErrnoException | undefined)?.code ?? ''))
    return new RunchartError('storage-unavailable', `The disk is full: ${messageOf(cause)}`, { cause });
  if (!isOutage(error) && !isDeadlock(error)) return cause;
  return new RunchartError('database-unavailable', `The database is not available: ${messageOf(cause)}`, { cause });
}
