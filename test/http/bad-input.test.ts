import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ask, pass, useEngine } from '../support/index.ts';
import { serveApi } from './api.ts';
import { filled, fitting, operations, textOf } from './openapi.ts';

const host = useEngine({ limits: { requestBytes: 100_000, webhookBytes: 100_000 } });

// For a longer search: RUNCHART_TEST_SEED=7 RUNCHART_TEST_SCALE=5 npx vitest run bad-input
const seed = Number(process.env.RUNCHART_TEST_SEED ?? 2);
const scale = Number(process.env.RUNCHART_TEST_SCALE ?? 1);

const odd = [
  '\0',
  'a\0b',
  '__proto__',
  'constructor',
  '-1',
  '1e99',
  '99999999999999999999',
  '2147483648',
  'x'.repeat(4000),
];
const brokenBodies = [
  '',
  '{',
  `${'['.repeat(20_000)}${']'.repeat(20_000)}`,
  '{"type":"a","data":1e999}',
  'a: [',
  '\uFEFF{}',
];
const mostly = (usual, rare) => fc.oneof({ arbitrary: usual, weight: 5 }, rare);

test('no path, query, header or body gives a 500, on any route of the OpenAPI document', async () => {
  const api = await serveApi(host);
  const all = await operations(api);
  const lists = all.filter(({ method, path }) => method === 'GET' && path.startsWith('/v1/') && !path.includes('{'));
  await host.ws.createToken({ name: 'ci', scopes: ['read'] });
  const accepted = new Set<string>();

  for (const { method, path, parameters, bodySchema, components } of all) {
    // The route before may have ended or deleted the last ones.
    const run = await host.runUntilIdle({ on: ['manual', 'webhook'], steps: [ask('gate'), pass('a')] });
    const list = lists.find((each) => path.startsWith(`${each.path}/`));
    const listed = list ? ((await api.get(list.path)).body.items ?? []).flatMap(({ id }) => id ?? []).slice(0, 2) : [];
    const known = fc.constantFrom(run.id, run.templateId, 'gate');
    // Without these characters, no text is an address or a path.
    const random = fc.string().map((text) => text.replace(/[:/.]/g, ''));
    const text = fc.oneof(known, fc.constantFrom(...odd), random);
    const escaped = fc.oneof(text.map(encodeURIComponent), fc.constantFrom('%', '%ff', '%c0%80'));
    const stray = fc.oneof(fc.constantFrom('\ud800', null, [], {}, -1, 0.5, 2 ** 53, true), text);
    const valuesFor = (schema) => fitting(schema, components, text, stray);
    const named = (place: string) => parameters.filter((parameter) => parameter.in === place);
    const template = fc.record({
      id: text,
      steps: fc.array(fc.record({ id: stray, bodyKey: text }), { maxLength: 2 }),
    });
    const body = () => (Object.keys(bodySchema).length > 0 ? valuesFor(bodySchema) : fc.oneof(template, stray));

    const request = fc.record({
      id: fc.oneof(fc.constantFrom(run.id, ...listed), escaped),
      rest: fc.oneof(fc.constant('gate'), escaped),
      query: mostly(
        fc.record(Object.fromEntries(named('query').map(({ name, schema }) => [name, valuesFor(schema)])), {
          requiredKeys: [],
        }),
        fc.constant({}),
      ),
      headers: mostly(
        fc.constant({}),
        fc.dictionary(fc.constantFrom('Content-Type', ...named('header').map(({ name }) => name)), escaped),
      ),
      body: bodySchema ? mostly(body().map(JSON.stringify), fc.constantFrom(...brokenBodies)) : fc.constant(undefined),
    });
    const property = fc.asyncProperty(request, async ({ id, rest, query, headers, body }) => {
      const url = `${filled(path, id, rest)}?${new URLSearchParams(query)}`;
      const response = await api.request(method, url, { body, headers });
      const reply = await textOf(response);
      expect(response.status, `${method} ${path}: ${reply}`).toBeLessThan(500);
      if (response.ok) accepted.add(`${method} ${path}`);
    });
    await fc.assert(property, { seed, numRuns: 25 * scale, endOnFailure: true });
  }
  // Requests that were all turned away at the door would show nothing.
  expect(accepted.size).toBeGreaterThan(all.length / 2);
}, 180_000);
