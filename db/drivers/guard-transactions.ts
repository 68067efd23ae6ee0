import { setTimeout as sleep } from 'node:timers/promises';
import type { Sql, TransactionSql } from 'postgres';

/**
 * Keeps a transaction whose connection has closed from sending anything more. The driver rejects such a transaction,
 * but still writes its next statement, `commit` or `rollback` to the missing socket, which throws where nothing can
 * catch it and so ends the process.
 */
export function guardTransactions(client: Sql): void {
  const begin = client.begin.bind(client);

  function guardedBegin(work: (inside: TransactionSql) => Promise<unknown>): Promise<unknown> {
    let hasEnded = false;
    return begin(async (inside) => {
      const { unsafe } = inside;
      inside.unsafe = (...statement) => {
        if (hasEnded) throw new Error('The transaction has ended');
        return unsafe(...statement);
      };
      const [outcome] = await Promise.allSettled([work(inside)]);
      // A statement fails a moment before the driver hears that its socket has closed.
      if (outcome.status === 'rejected') await sleep(0);
      // The caller has its error already. This never settles, because the driver would then try to commit or roll back.
      if (hasEnded) await new Promise(() => {});
      if (outcome.status === 'rejected') throw outcome.reason;
      return outcome.value;
    }).finally(() => {
      hasEnded = true;
    });
  }

  Object.assign(client, { begin: guardedBegin });
}
