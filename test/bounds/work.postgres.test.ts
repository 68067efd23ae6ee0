// Small templates that ask for a great deal of work or memory.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { byteSize } from '../../machines/json.ts';
import { candidateSamples } from '../../machines/json-schema-sample.ts';
import { lookUp } from '../../machines/lookup.ts';
import { Simulation } from '../core/simulation.ts';
import { serveApi } from '../http/api.ts';
import { pass, useEngine } from '../support/index.ts';
import { errorsOf, issue, template } from '../templates/loading.ts';

const host = useEngine({ limits: { insertedBytes: 100_000 } });
const once = { retryPolicy: { maxAttempts: 1 } };
const input = { big: 'x'.repeat(10_000) };
const copies = Array(11).fill('{{big}}');

test.each([
  ['a script', { id: 'a', script: `: ${copies.join(' ')}`, ...once }],
  ['variables', { id: 'a', script: ':', env: Object.fromEntries(copies.map((each, at) => [`V${at}`, each])), ...once }],
  ['a list of items', { id: 'a', each: copies, steps: [pass('b')] }],
  ['a matrix', { id: 'a', each: { one: copies.slice(5), other: copies.slice(6) }, steps: [pass('b')] }],
])('placeholders that insert too much together fail their step: %s', async (_, step) => {
  const run = await host.run([step], { input });
  expect(run).toMatchObject({
    status: 'failed',
    error: expect.stringContaining('100000 bytes (limits.insertedBytes)'),
  });
  expect((await host.run([step], { input: { big: 'x'.repeat(9000) } })).status).toBe('completed');
});

test('a turn makes fewer decisions when their expressions are costly', () => {
  const numbers = Array.from({ length: 100 }, (_, index) => index);
  const skippedInFirstTurn = (condition) => {
    const steps = [{ id: 'loop', each: '{{numbers}}', steps: [{ id: 'a', bodyKey: 'any', if: condition }] }];
    const simulation = new Simulation({ steps }, new Map([['any', {}]]), { numbers });
    simulation.start();
    return simulation.journal.filter(({ type }) => type === 'step.skipped').length;
  };
  expect(skippedInFirstTurn('item < 0')).toBe(100);
  const costly = skippedInFirstTurn('numbers.exists(a, numbers.exists(b, a + b < 0))');
  expect(costly).toBeGreaterThan(0);
  expect(costly).toBeLessThan(50);
});

test('a glob that backtracks is decided', async () => {
  const cwd = mkdtempSync(join(tmpdir(), 'runchart-globs-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  for (const name of ['a'.repeat(200), `${'a'.repeat(200)}b`]) writeFileSync(join(cwd, name), '');
  const { id } = await host.run([pass('a', { cwd, artifacts: [`${'*a'.repeat(30)}*b`] })]);
  expect((await host.ws.listArtifacts(id)).items.map(({ path }) => path)).toEqual([`${'a'.repeat(200)}b`]);
});

test('a huge dotted path is not tried at every dot', () => {
  let reads = 0;
  const found = lookUp((key) => (++reads && key === 'a' ? { a: 1 } : undefined), `${'a.'.repeat(500_000)}a`);
  expect([found, reads]).toEqual([undefined, 513]);
});

test.each([
  { minItems: 10_000, items: { minLength: 100_000 } },
  { minItems: 10_000, items: { const: 'x'.repeat(100_000) } },
  { pattern: 'a{100000}'.repeat(10_000) },
])("a dry run's samples stay small, whatever the schema asks for: %#", (schema) => {
  for (const sample of candidateSamples(schema)) expect(byteSize(sample)).toBeLessThan(1_200_000);
});

test('a template with thousands of problems gets a short refusal', async () => {
  const api = await serveApi(host);
  const steps = Array.from({ length: 1500 }, (_, index) => ({ id: `s${index}`, bodyKey: 'no.such' }));
  const { status, body } = await api.call('PUT', '/v1/templates/wrong', { body: { steps } });
  expect(status).toBe(422);
  expect(byteSize(body)).toBeLessThan(64_000);
  expect(body.issues.at(-1).message).toMatch(/^\d+ more problems are not listed/);
});

test("a workspace's agents are bounded together", async () => {
  const put = (id, mib) =>
    host.ws.putAgent({ id, description: 'x'.repeat(mib * 2 ** 20), harness: { type: 'external' } });
  await put('a', 5);
  await expect(put('b', 4)).rejects.toMatchObject({ code: 'limit', message: expect.stringContaining('8 MiB') });
  await put('a', 6);
});

test('content that is not base64 is refused, however much white space it has', async () => {
  const files = [{ path: 'SKILL.md', encoding: 'base64', content: `${' '.repeat(4e6)}!` }];
  await expect(host.ws.putSkill('spaces', { files })).rejects.toThrow('not base64');
});

test("a template's expressions are bounded together, and so is the list of its missing keys", async () => {
  const steps = Array.from({ length: 51 }, (_, index) => ({ id: `s${index}`, script: ':', if: 'true'.padEnd(4000) }));
  expect(errorsOf(template(steps))).toEqual([issue('limit', 'expressions are over the limit of 200000 characters')]);
  const script = `: ${Array.from({ length: 300 }, (_, index) => `{{key${index}}}`).join(' ')}`;
  const { issues } = await host.engine.check(template([{ id: 'a', script }]));
  expect(issues.length).toBe(200);
  expect(issues.at(-1).message).toContain('the last of the 200 missing keys');
});
