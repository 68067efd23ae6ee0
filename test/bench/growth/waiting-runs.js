import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import postgres from 'postgres';
import { rounded } from '../figures.js';
import { completion, openEngine, waitingTemplate } from '../pipelines.js';
import { closedLoop, cpuMs, elapsedMs, familyCpuMs } from '../timing.js';

function heapMb() {
  globalThis.gc();
  return process.memoryUsage().heapUsed / 1e6;
}

/** Does now what the server would do by itself after so many writes, which is no cost of being idle. */
async function finishHousekeeping(databaseUrl) {
  const sql = postgres(databaseUrl, { onnotice() {} });
  await sql`vacuum analyze`;
  await sql`checkpoint`;
  await sql.end();
}

export async function measure({ home, databaseUrl, serverPid, scaled }) {
  const engine = await openEngine({ home, databaseUrl, templates: [waitingTemplate] });
  const park = async () => {
    const run = await engine.wait((await engine.start(waitingTemplate.id)).id, { orSuspended: true });
    assert.equal(run.status, 'suspended');
    return run.id;
  };
  const wake = async (id) => {
    await engine.send(id, { type: 'wake', data: 'go' });
    assert.equal((await completion(engine, id)).state.received, 'go');
  };

  await closedLoop(scaled(200), 20, async () => wake(await park()));
  const runs = scaled(100_000);
  const heapBefore = heapMb();
  const oldest = await park();
  await closedLoop(runs - 1, 200, park);
  await finishHousekeeping(databaseUrl);
  const heapAfter = heapMb();

  const seesServer = serverPid !== undefined && process.platform === 'linux';
  const usage = () => [cpuMs(), seesServer ? familyCpuMs(serverPid) : 0];
  // The collector's threads go on sweeping for a while after it returns.
  await sleep(scaled(2000));
  const before = usage();
  const idleMs = await elapsedMs(() => sleep(scaled(10_000)));
  const [node, server] = usage().map((ms, i) => ((ms - before[i]) / idleMs) * 100);

  await wake(oldest);
  await engine.close();
  return [
    {
      title: `More heap with ${rounded(runs)} waiting runs`,
      value: heapAfter - heapBefore,
      unit: ' MB',
      limit: 20,
      detail: `${rounded(heapAfter)} MB against ${rounded(heapBefore)} MB`,
    },
    {
      title: `Share of a core while ${rounded(runs)} runs wait`,
      value: node + server,
      unit: '%',
      limit: 1,
      detail: `engine ${rounded(node)}%, PostgreSQL ${seesServer ? `${rounded(server)}%` : 'not measured'}`,
    },
  ];
}
