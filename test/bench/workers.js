// A server in this process, with Temporal and workers as processes of their own.

import { once } from 'node:events';
import { join } from 'node:path';
import { serve } from '@hono/node-server';
import { tsImport } from 'tsx/esm/api';
import { createApp } from '../../dist/api/index.js';
import { openEngine } from './pipelines.js';

export const programs = await tsImport('../workers/programs.ts', import.meta.url);

/** Calls `work` with the running parts and stops them afterwards. Without Temporal it gives no figures. */
export async function withCluster({ home, databaseUrl, templates }, work) {
  if (!programs.findTemporal()) {
    console.error(`Left out: steps on workers. ${programs.noTemporal}`);
    return [];
  }
  const temporal = await programs.startTemporal(join(home, 'temporal'));
  const started = [temporal];
  try {
    const engine = await openEngine({ home, databaseUrl, templates, temporal: { address: temporal.address } });
    const server = serve({ fetch: createApp(engine, { token: 'admin' }).fetch, hostname: '127.0.0.1', port: 0 });
    await once(server, 'listening');
    const env = { RUNCHART_URL: `http://127.0.0.1:${server.address().port}`, RUNCHART_TOKEN: 'admin' };
    const track = (program) => started.push(program) && program;
    const startWorker = async (name, args) => track(await programs.startWorker(join(home, name), env, args));
    const figures = await work({ engine, temporal, startWorker, track });
    await engine.close();
    return figures;
  } finally {
    await Promise.all(started.map((program) => program.kill()));
  }
}
