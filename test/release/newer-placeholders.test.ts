import { sql } from 'drizzle-orm';
import { expect, test } from 'vitest';
import { internalsOf } from '../../api/operations/methods.ts';
import { useEngine } from '../support/index.ts';

const host = useEngine();

test('placeholders that 0.1.0 took for text stay text in a version that it stored', async () => {
  const script = String.raw`printf '%s ' {{name}} '{{$run.id}}' '\{{ $run.url }}'`;
  const id = await host.save([{ id: 'print', script, outputKey: 'printed' }]);
  const start = async () => host.ws.wait((await host.ws.start(id, { input: { name: 'Ada' } })).id);
  await host.restart();
  const today = await start();
  expect(today.state.printed).toBe(`Ada ${today.id} {{ $run.url }}`);

  // The format of the chart is all that 0.1.0 would have stored differently.
  await internalsOf(host.engine).database.orm.execute(
    sql`update runchart.template_versions set chart = replace(chart, '"format":2', '"format":1')`,
  );
  await host.restart();
  expect((await start()).state.printed).toBe(String.raw`Ada {{$run.id}} \{{ $run.url }}`);
});
