// `typed-template.once.test.ts` compiles this file. Each line that is expected to be an error must be one, and no other.
import { check, defineBody, defineTemplate, type Engine, StepResult } from 'runchart';
import { z } from 'zod';

const bodies = {
  'my.size': defineBody({
    config: z.object({ extras: z.object({ max: z.number(), unit: z.string().default('kB') }) }),
    run: ({ config }) => StepResult.ok({ mutatedState: { limit: config.extras.max + 1 } }),
  }),
  'my.plain': () => StepResult.ok(),
};

const release = defineTemplate(
  {
    id: 'release',
    inputs: [
      { key: 'version', required: true },
      { key: 'targets', type: 'json', schema: z.array(z.enum(['eu', 'us'])) },
    ],
    on: ['manual', { schedule: '0 2 * * *', with: { version: 'nightly' } }],
    env: { CI: 1 },
    rules: [{ step: 'push', requires: { step: 'approve', route: 'approved' } }],
    steps: [
      { id: 'size', bodyKey: 'my.size', extras: { max: 3, idempotent: false }, timeoutMs: '10m' },
      { id: 'other', after: 'trigger', bodyKey: 'my.plain', extras: { anything: [1] } },
      { id: 'nap', bodyKey: 'flow.sleep', extras: { durationMs: '1s' } },
      {
        id: 'count',
        each: [{ os: 'linux' }],
        run: 'echo 1',
        extras: { parse: 'json' },
        outputKey: 'counts',
        outputSchema: z.number(),
      },
      { id: 'form', ask: 'How many?', outputSchema: { type: 'object', properties: { n: { type: 'integer' } } } },
      { id: 'approve', after: ['size', 'count'], ask: 'Ship?' },
      {
        id: 'ship',
        after: 'approve',
        repeat: { until: [{ step: 'push' }, 'round > 1'] },
        steps: [
          { id: 'pack', run: 'true', outputKey: 'pack', outputSchema: z.object({ bytes: z.number() }) },
          { id: 'push', after: 'pack', run: 'true', retryPolicy: { maxAttempts: 2 } },
        ],
      },
    ],
    onFailure: [{ id: 'undo', undoes: 'push', run: 'true' }],
  },
  { bodies },
);
check(release, { bodies });

export async function typesOfARun(engine: Engine): Promise<unknown> {
  await engine.putTemplate(release);
  // @ts-expect-error The version is required.
  await release.start(engine, { input: {} });
  // @ts-expect-error The schema has no such target.
  await release.start(engine, { input: { version: '1', targets: ['moon'] } });
  const { id } = await release.start(engine, { input: { version: '1', targets: ['eu'] } });
  const { state, input } = release.typed(await engine.wait(id));
  const known: [number?, number[]?, ('approved' | 'rejected')?] = [
    state.pack?.bytes,
    state.counts,
    state.approve?.decision,
  ];
  // @ts-expect-error The schema has no such field.
  return [known, input.version.length, state.pack?.size];
}

const test = { id: 'test', run: 'true' } as const;
// @ts-expect-error A template has no such field.
defineTemplate({ id: 'a', jobs: [], steps: [test] });
// @ts-expect-error A step has no such field.
defineTemplate({ id: 'a', steps: [test, { id: 'b', needs: 'test', run: 'true' }] });
// @ts-expect-error A policy has no such field.
defineTemplate({ id: 'a', steps: [{ ...test, retryPolicy: { maxAttempts: 2, delay: 1 } }] });
// @ts-expect-error The id is misspelt.
defineTemplate({ id: 'a', steps: [test, { id: 'b', after: 'tset', run: 'true' }] });
// @ts-expect-error The id is not a sibling's.
defineTemplate({ id: 'a', steps: [test, { id: 'b', steps: [{ id: 'c', after: ['test'], run: 'true' }] }] });
// @ts-expect-error The id in the rule is misspelt.
defineTemplate({ id: 'a', rules: [{ step: 'test', requires: { step: 'tset' } }], steps: [test] });
// @ts-expect-error There is no such body.
defineTemplate({ id: 'a', steps: [{ id: 'b', bodyKey: 'my.sise' }] }, { bodies });
// @ts-expect-error The extra has another type.
defineTemplate({ id: 'a', steps: [{ id: 'b', bodyKey: 'my.size', extras: { max: 'three' } }] }, { bodies });
// @ts-expect-error The body has no such extra.
defineTemplate({ id: 'a', steps: [{ id: 'b', bodyKey: 'my.size', extras: { max: 1, min: 1 } }] }, { bodies });
// @ts-expect-error A script has no such extra.
defineTemplate({ id: 'a', steps: [{ ...test, extras: { pars: 'json' } }] });
