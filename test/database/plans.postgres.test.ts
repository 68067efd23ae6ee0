import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { internalsOf } from '../../api/operations/methods.ts';
import { findPending } from '../../db/deliveries.ts';
import { findInOutbox } from '../../db/outbox.ts';
import { findWork } from '../../db/work.ts';
import { ask, useEngine } from '../support/index.ts';
import { query } from '../support/postgres.ts';

const host = useEngine();
/** With its default settings, PostgreSQL compiles a statement that is estimated above this, at every execution. */
const jitAboveCost = 100_000;

test("a poll's statements are estimated far below the cost at which PostgreSQL would compile them", async () => {
  const { database } = internalsOf(host.engine);
  const costs = [];
  const explaining = {
    async prepared(statement, params) {
      const [first] = await database.prepared(`explain ${statement}`, params);
      costs.push(Number(/\.\.([\d.]+) rows/.exec(first['QUERY PLAN'])[1]));
      return [];
    },
  } as never;
  const wanted = { node: randomUUID(), now: 0, bodies: [], roots: null, inGracePeriod: false, uptimeMs: 0 };
  const explainPoll = async () => {
    await findWork(explaining, { ...wanted, unownedEach: 65 });
    await findInOutbox(explaining, { events: 50, bytes: 1000 });
    await findPending(explaining, 50);
  };

  await explainPoll();
  await host.runUntilIdle([ask('gate')]);
  await query(
    host.store.databaseUrl,
    `insert into runchart.runs
      select copy.* from runchart.runs r, generate_series(1, 2000) n, jsonb_populate_record(r, jsonb_build_object('id', gen_random_uuid(), 'checkpoint', null,
        'wake_at', now() + n * interval '1 day', 'owner', case when n % 2 = 0 then r.id end, 'bodies', '{none}')) copy;
    analyze runchart.runs`,
  );
  await explainPoll();
  await query(host.store.databaseUrl, 'delete from runchart.runs');
  expect(
    costs.map((cost) => cost < jitAboveCost / 4),
    String(costs),
  ).toEqual(Array(6).fill(true));
});
