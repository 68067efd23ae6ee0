import type { Logger } from 'pino';
import { type AuditRow, saveAuditEntries } from '../db/audit.ts';
import type { Database } from '../db/database.ts';
import type { AuditDetails } from '../db/values/audit.ts';
import type { CommandEntry } from '../machines/commit.ts';
import { type ErrorCode, RunchartError } from '../machines/errors.ts';
import { asRefusal } from './refusals.ts';
import { SingleFlight } from './single-flight.ts';
import { timeOrderedId } from './time-ordered-id.ts';

/** What an entry says about a change. */
export interface AuditSubject {
  target: string | null;
  details: AuditDetails;
}

export interface AuditedChange extends AuditSubject {
  workspace: string;
  actor: string | null;
  operation: string;
}

/** After these errors, the change may or may not have been stored. */
const uncertainCodes: ErrorCode[] = ['database-unavailable', 'engine-closed'];
const maxRowsPerStatement = 1000;

function isRefusal(error: unknown): error is RunchartError {
  return error instanceof RunchartError && !uncertainCodes.includes(error.code);
}

/**
 * Records who changed what. An entry is committed with its change, or before it with the outcome to follow. So no
 * change is ever stored without an entry, whichever tables or files it writes to.
 */
export class AuditLog {
  readonly #database: Database;
  readonly #logger: Logger;
  readonly #unsaved: AuditRow[] = [];
  /** Concurrent calls share a statement, and go ahead in the order in which they were made. */
  readonly #writes = new SingleFlight(async () => {
    const rows = this.#unsaved.splice(0);
    while (rows.length > 0) await saveAuditEntries(this.#database.orm, rows.splice(0, maxRowsPerStatement));
  });

  /** This many calls wait for their entries to be stored. */
  #beginning = 0;

  constructor({ database, logger }: { database: Database; logger: Logger }) {
    this.#database = database;
    this.#logger = logger;
  }

  /** Does the work, unless its entry cannot be stored. `describe` may complete the entry from the work's result. */
  async record<Result>(
    change: AuditedChange,
    work: () => Result | Promise<Result>,
    describe?: (result: Result) => AuditSubject,
  ): Promise<Result> {
    const entry = await this.begin(change);
    let result: Result;
    try {
      result = await work();
    } catch (error) {
      await this.fail(entry, error);
      throw error;
    }
    await this.complete({ ...entry, ...describe?.(result) });
    return result;
  }

  /**
   * Works like `record`, for work that is one command to a run. It first offers `work` an entry to store in the run's own
   * commit, which spares two others. If that is refused, nothing has changed, and the work is done in the usual way.
   */
  async recordCommand<Result>(
    change: AuditedChange,
    work: (entry?: CommandEntry) => Result | Promise<Result>,
    describe: (result: Result) => AuditSubject,
  ): Promise<Result> {
    // The command must not overtake a call that was made before it.
    if (this.#beginning === 0) {
      const { actor, operation, details } = change;
      try {
        return await work({ id: timeOrderedId(), actor, operation, details: JSON.stringify(details) });
      } catch (error) {
        if (!isRefusal(error)) throw error;
      }
    }
    return this.record(change, work, describe);
  }

  async begin(change: AuditedChange): Promise<AuditRow> {
    const entry: AuditRow = { ...change, id: timeOrderedId(), outcome: 'unknown' };
    this.#beginning++;
    await this.#save(entry).finally(() => this.#beginning--);
    return entry;
  }

  complete(entry: AuditRow): Promise<void> {
    return this.#saveOutcome({ ...entry, outcome: 'done' });
  }

  /** Only the error's code is kept, because its message may quote what the caller sent. */
  async fail(entry: AuditRow, error: unknown): Promise<void> {
    if (!isRefusal(error)) return;
    await this.#saveOutcome({ ...entry, outcome: 'refused', details: { ...entry.details, code: error.code } });
  }

  drained(): Promise<void> {
    return this.#writes.drained();
  }

  /** The caller must hear of a change that was made, so a failure here is logged and leaves the outcome `unknown`. */
  #saveOutcome(entry: AuditRow): Promise<void> {
    return this.#save(entry).catch((error) =>
      this.#logger.error({ err: asRefusal(error), entry }, 'The outcome of an audit entry could not be stored'),
    );
  }

  #save(entry: AuditRow): Promise<void> {
    this.#unsaved.push(entry);
    return this.#writes.request();
  }
}
