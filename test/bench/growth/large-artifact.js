import assert from 'node:assert/strict';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { findWeed, noWeed, s3Environment, startSeaweed } from '../../artifacts/seaweed.js';
import { rounded } from '../figures.js';
import { completion, openEngine } from '../pipelines.js';
import { timeAndMemory } from '../timing.js';

/** The scripts make the checksums, so that they owe nothing to the engine. The second one deletes its copy. */
function templateFor(folder) {
  const sum = 'sha256sum <big | cut -c1-64';
  const steps = [
    { id: 'up', run: `head -c {{bytes}} /dev/urandom >big; ${sum}`, artifacts: ['big'], outputKey: 'sent' },
    { id: 'clear', after: 'up', run: 'rm big' },
    { id: 'down', after: 'clear', cwd: folder, restore: ['up'], run: `${sum}; rm big`, outputKey: 'received' },
  ];
  return { id: 'large', steps };
}

async function measureOn(place, options, bytes) {
  const folder = join(options.home, 'target');
  mkdirSync(folder);
  const engine = await openEngine({ ...options, templates: [templateFor(folder)] });
  let id;
  const { ms, megabytes } = await timeAndMemory(async () => {
    ({ id } = await engine.start('large', { input: { bytes } }));
    await completion(engine, id);
  });

  const { state } = await engine.getRun(id);
  const [artifact] = (await engine.listArtifacts(id)).items;
  assert.deepEqual([artifact.bytes, artifact.sha256, state.received], [bytes, state.sent, state.sent]);
  await engine.deleteRun(id);
  await engine.close();
  rmSync(folder, { recursive: true });
  const title = `A large artifact up and down, ${place}: more resident memory at its peak`;
  const detail = `${rounded(bytes / 1e9)} GB in ${rounded(ms / 1000)} s with the scripts, and the checksums match`;
  return { title, value: megabytes, unit: ' MB', limit: 100, detail };
}

export async function measure({ home, databaseUrl, scaled }) {
  const bytes = scaled(2 ** 31);
  const inFolder = await measureOn('in the folder', { home, databaseUrl }, bytes);
  if (!findWeed()) {
    console.error(`Left out: the large artifact on S3. ${noWeed}`);
    return [inFolder];
  }
  Object.assign(process.env, s3Environment);
  const seaweed = await startSeaweed();
  try {
    return [inFolder, await measureOn('on S3', { home, databaseUrl, artifacts: seaweed.options }, bytes)];
  } finally {
    await seaweed.stop();
  }
}
