// One node: an engine from a build folder, served on a free loopback port.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { serve } from '@hono/node-server';
import pino from 'pino';
import { recordingBodies } from './bodies.js';
import { skewableDate } from './clock.js';
import { watchStalls } from './stalls.js';

const { build, name, file, token, options } = JSON.parse(process.argv[2]);
process.on('disconnect', () => process.exit(1));
const setSkew = skewableDate();
process.on('message', ({ skewMs }) => setSkew(skewMs));

const { createApp, createEngine, StepResult } = await import(pathToFileURL(join(build, 'api/index.js')).href);
const logger = pino({ name }, pino.destination({ sync: true }));
const onWork = (busyUntil) => process.send({ busyUntil });
const engine = await createEngine({ ...options, logger, bodies: recordingBodies({ StepResult, name, file, onWork }) });
watchStalls(options.leaseMs, (stall) => process.send({ stall }));
const app = createApp(engine, { token });
const server = serve({ fetch: app.fetch, hostname: '127.0.0.1', port: 0 }, ({ port }) => process.send({ port }));

process.on('SIGTERM', async () => {
  server.close();
  await engine.close();
  process.exit(0);
});
