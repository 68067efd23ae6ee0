// A user's program, for the compiler alone. What compiles here must go on compiling.
import {
  BuiltInBodyKeys,
  check,
  compile,
  createApp,
  createEngine,
  defineBody,
  fromRun,
  type PipelineRun,
  RunchartError,
  StepKind,
  StepResult,
} from 'runchart';
import { testPaths } from 'runchart/testing';
import { createActor } from 'xstate';
import { z } from 'zod';

const size = defineBody({
  config: z.object({ extras: z.object({ most: z.number() }) }),
  routes: ['small', 'large'],
  run: ({ config, read }) => {
    // @ts-expect-error The config is typed from its schema.
    config.extras.most.toUpperCase();
    return StepResult.route(String(read('diff')).length > config.extras.most ? 'large' : 'small');
  },
});
const template = { id: 't', steps: [{ id: 'a', kind: StepKind.listen, bodyKey: BuiltInBodyKeys.humanGate }] };

const engine = await createEngine({
  home: '.runchart',
  bodies: { size, greet: async (ctx) => StepResult.ok({ mutatedState: { hello: ctx.input.name } }) },
});
try {
  await engine.putTemplate(template);
  const { id } = await engine.start('t', { input: { name: 'Ada' }, dedupKey: 'a' });
  const run: PipelineRun = await engine.wait(id, { orSuspended: true });
  await engine.workspace('other').submit(run.id, 'a', { decision: 'approved' }, { actor: 'me' });
  // @ts-expect-error There is no such status.
  await engine.listRuns({ status: 'done' });
} catch (error) {
  if (error instanceof RunchartError && error.code === 'invalid-template') console.log(error.issues?.[0]?.message);
}

const response: Response = await createApp(engine, { token: 'secret' }).request('/healthz');
const status: string | undefined = createActor(fromRun(engine, 't'), { input: { input: {} } }).getSnapshot().output
  ?.status;
console.log(response.ok, status, check(template).ok, createActor(compile(template)).getSnapshot().value);
for (const path of testPaths(template, { bodies: { size } })) console.log(path.description, (await path.run()).status);
await engine.close();
