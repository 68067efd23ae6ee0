// Keeps what this version stores, for every later version to open: `npx tsx test/release/stored/make.ts`, after a build.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { brotliCompressSync, constants, gunzipSync } from 'node:zlib';
import { createApp, createEngine } from 'runchart';
import { findPostgres, startPostgres } from '../../support/postgres.ts';
import { fill } from './fill.ts';

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
const folder = join(import.meta.dirname, version);
if (existsSync(folder)) throw new Error(`${folder} exists. What a release stored is never made again`);
mkdirSync(folder);
const scratch = mkdtempSync(join(tmpdir(), 'runchart-stored-'));

// The widest window finds that PostgreSQL's three databases are nearly the same.
const keep = (name: string, bytes: Buffer | string) =>
  writeFileSync(
    join(folder, `${name}.br`),
    brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_LGWIN]: 24, [constants.BROTLI_PARAM_QUALITY]: 9 } }),
  );

/** What each route that reads gives for each record that a list leads to. */
async function readAll(engine) {
  const app = createApp(engine, { token: 'admin' });
  const get = (path) => app.request(path, { headers: { Authorization: 'Bearer admin' } });
  const { paths } = await (await get('/openapi.json')).json();
  // Only what is stored counts. The preview of a fork also looks at the run's folder, and a schema comes from the code.
  const routes = Object.keys(paths).filter(
    (path) =>
      /^\/v1\/(?!bodies|templates|schemas|audit|.*\/fork$)/.test(path) &&
      paths[path].get?.responses[200].content['application/json'],
  );
  const pending = routes.filter((path) => !path.includes('{'));
  pending.push('/v1/templates/kept', '/v1/templates/kept/machine', '/v1/templates/kept/triggers');
  // The backup that follows adds an entry.
  pending.push(`/v1/audit?until=${new Date().toISOString()}`);
  const seen = {};
  for (const path of pending) {
    const response = await get(path);
    if (!response.ok) continue;
    seen[path] = await response.json();
    const below = routes.filter((route) => route.startsWith(`${path}/{id}`) && route.split('{').length === 2);
    for (const { id } of seen[path].items ?? []) pending.push(...below.map((route) => route.replace('{id}', id)));
  }
  return seen;
}

async function store(name: string, options: object, last = async (_engine) => {}) {
  const place = { home: join(scratch, name), ...options };
  const filling = await createEngine(place);
  const filled = await fill(filling);
  // Closing interrupts a step, which is stored too. The next engine only reads.
  await filling.close();
  const engine = await createEngine({ ...place, moves: 'own' });
  keep(`${name}.json`, JSON.stringify({ ...filled, seen: await readAll(engine) }));
  await last(engine);
  await engine.close();
}

const backup = join(scratch, 'backup.tar.gz');
await store('embedded', {}, (engine) => engine.backup(backup));
keep('embedded.tar', gunzipSync(readFileSync(backup)));

const server = await startPostgres();
await store('postgres', { databaseUrl: server.url });
const dump = execFileSync(join(findPostgres(), 'pg_dump'), ['--schema=runchart', '--no-owner', server.url], {
  maxBuffer: 2 ** 26,
});
// An older psql does not know these two commands.
keep('postgres.sql', dump.toString().replace(/^\\(un)?restrict .*/gm, ''));
await server.stop();
rmSync(scratch, { recursive: true });
