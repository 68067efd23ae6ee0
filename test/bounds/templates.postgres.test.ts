// Templates that are slow to search, or large to keep in memory.
import { check } from 'runchart';
import { expect, test } from 'vitest';
import { compileChart } from '../../machines/chart/compile.ts';
import { defaultLimits } from '../../machines/limits.ts';
import { loadTemplate } from '../../machines/template/load.ts';
import { TemplateVersion } from '../../runtime/core/template-version.ts';
import { VersionCache } from '../../runtime/templates/version-cache.ts';
import { serveApi } from '../http/api.ts';
import { useEngine } from '../support/index.ts';

const host = useEngine();

/** It is too long to be searched on the engine's own thread. Its rule is broken, and a step reads a missing key. */
const long = `id: long
description: ${'x'.repeat(70_000)}
rules:
  - { step: deploy, requires: { step: test } }
steps:
  - { id: test, run: npm test }
  - { id: deploy, run: "./deploy.sh {{target}}" }
`;

test('a long search is made on a thread, and finds the same', async () => {
  const api = await serveApi(host);
  const expected = check(long);
  expect(expected.issues.map(({ code, line }) => [code, line])).toEqual([
    ['rule-broken', 4],
    ['missing-key', 7],
  ]);
  expect((await api.post('/v1/check', long)).body).toEqual(expected);
});

test('only a few long searches wait, and closing the engine ends them', async () => {
  const saves = Array.from({ length: 5 }, () => host.ws.putTemplate(long).catch((error) => error.code));
  expect(await Promise.race(saves)).toBe('busy');
  await host.restart();
  expect((await Promise.all(saves)).sort()).toEqual(['busy', ...Array(4).fill('engine-closed')]);
});

test('the versions in memory are bounded by their size, and one that is in use is not loaded twice', async () => {
  const bodies = new Map();
  const small = loadTemplate({ id: 'a', steps: [{ id: 'a', bodyKey: 'any' }] }, { bodies, limits: defaultLimits });
  const definition = { ...small.definition, description: 'x'.repeat(20 * 2 ** 20) };
  const compiled = compileChart(definition, bodies);
  const cache = new VersionCache();
  const get = (key) => cache.get(key, async () => new TemplateVersion(definition, 1, compiled, bodies));
  const first = get('1');
  await first;
  await get('2');
  expect(get('1')).toBe(first);
  for (const key of ['2', '3']) await get(key);
  const again = get('1');
  expect(again).not.toBe(first);
  expect(await again).toBe(await first);
});
