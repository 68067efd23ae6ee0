import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import postgres from 'postgres';
import { expect, onTestFinished, test } from 'vitest';
import { until, useEngine } from '../support/index.ts';
import { deliver } from './sender.ts';

// This engine only saves and reads. The triggers are fired by real `serve` processes.
const host = useEngine({ moves: 'own' });
const steps = [{ id: 'a', bodyKey: 'pipeline.trigger' }];
const runsOf = async (templateId: string) => (await host.ws.listRuns({ templateId, limit: 1000 })).items;
const log = async (templateId: string) => (await host.ws.listDeliveries({ templateId, limit: 1000 })).items;

async function serve() {
  const { home, databaseUrl } = host.store;
  const main = fileURLToPath(new URL('../../dist/api/cli/main.js', import.meta.url));
  const child = spawn(process.execPath, [main, 'serve', '--port', '0', '--json'], {
    cwd: home,
    env: { RUNCHART_HOME: home, RUNCHART_DATABASE_URL: databaseUrl, RUNCHART_TOKEN: 'test' },
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const exited = once(child, 'exit');
  const kill = async () => {
    child.kill('SIGKILL');
    await exited;
  };
  onTestFinished(kill);
  const [line] = await once(createInterface({ input: child.stdout }), 'line');
  const send = (token: string, key: string) =>
    deliver({ url: `${JSON.parse(line).url}/webhooks/${token}`, token }, { key }, { 'X-GitHub-Delivery': key });
  return { kill, send };
}

/** Has the database hold up this sort of write in the test's workspace, so that a node can be killed just before it. */
async function holdUp(write: string, table: string) {
  const sql = postgres(host.store.databaseUrl, { max: 1, onnotice: () => {} });
  onTestFinished(() => sql.end());
  await sql.unsafe(`create function hold() returns trigger language plpgsql as 'begin perform pg_sleep(60); return new; end';
    create trigger hold before ${write} on runchart.${table}
      for each row when (new.workspace = '${host.ws.name}') execute function hold()`);
  const held = () =>
    sql`select pid from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'`;
  return {
    untilHeld: (writes: number) => until(async () => (await held()).length >= writes),
    async abandon() {
      for (const { pid } of await held()) await sql`select pg_terminate_backend(${pid}, 10000)`;
      await sql`drop function hold cascade`;
    },
  };
}

test('with two nodes, a delivery sent to both, its RunEnded and a tick each start one run', async () => {
  const nodes = await Promise.all([serve(), serve()]);
  const hooked = await host.save({ on: ['webhook'], steps });
  const after = await host.save({ on: [{ event: 'RunEnded', match: { template_id: hooked } }], steps });
  const ticking = await host.save({ on: [{ schedule: 'every:1' }], steps });
  const [{ token }] = (await host.ws.listTriggers(hooked)).items;
  for (let key = 0; key < 10; key++) {
    const answers = await Promise.all(nodes.map((node) => node.send(token, `key ${key}`)));
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 202]);
  }
  await until(async () => (await runsOf(ticking)).length >= 2);
  await nodes[0].kill();
  const before = (await runsOf(ticking)).length;
  await until(async () => (await runsOf(ticking)).length > before && (await runsOf(after)).length >= 10);
  await host.ws.deleteTemplate(ticking);

  const planned = (await runsOf(ticking)).map(({ input }) => input.planned_at);
  expect(new Set(planned).size).toBe(planned.length);
  const ended = (await runsOf(hooked)).map(({ id }) => id);
  expect(ended).toHaveLength(10);
  expect((await runsOf(after)).map(({ input }) => input.run_id).sort()).toEqual(ended.sort());
});

test.each([
  ['before their runs start', 'insert', 'runs', 0],
  ['after their runs start, before that is logged', 'update', 'deliveries', 2],
])('a webhook and a tick each start one run across a kill -9 %s', async (_, write, table, started) => {
  const writes = await holdUp(write, table);
  const hooked = await host.save({ on: ['webhook'], steps });
  const ticking = await host.save({ on: [{ schedule: 'every:1' }], steps });
  const [{ token }] = (await host.ws.listTriggers(hooked)).items;
  const first = await serve();
  await writes.untilHeld(1);
  const unanswered = first.send(token, 'one').catch(() => 'no answer');
  await writes.untilHeld(2);
  await first.kill();
  expect(await unanswered).toBe('no answer');
  await writes.abandon();
  await host.ws.setTriggerEnabled((await host.ws.listTriggers(ticking)).items[0].id, false);
  expect((await host.ws.listRuns()).items).toHaveLength(started);

  const second = await serve();
  expect((await second.send(token, 'one')).status).toBe(200);
  for (const id of [hooked, ticking]) {
    const { runId } = await until(async () => (await log(id)).find(({ status }) => status === 'dispatched'));
    expect(await runsOf(id)).toMatchObject([{ id: runId }]);
  }
});
