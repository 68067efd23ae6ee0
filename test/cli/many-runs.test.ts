import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useCli } from './cli.ts';

const cli = useCli();

test('runs are searched, then retried and cancelled by filter or by short ids', async () => {
  await cli.share();
  const file = cli.file('deploy', [
    { id: 'build', cwd: cli.cwd, run: 'test -e fixed' },
    { id: 'go', after: 'build', ask: 'Go?' },
  ]);
  const ids = [];
  for (const env of ['prod', 'prod', 'test']) ids.push((await cli.json('run', file, '-i', `env=${env}`)).value.id);
  const { stdout, stderr } = await cli.run('runs', '--input', 'env=prod', '--since', '1h', '--limit', '1');
  expect([stdout, (await cli.paste(stderr.match(/runchart runs .*/)[0])).stdout]).toEqual(
    [ids[1], ids[0]].map((id) => expect.stringContaining(id)),
  );

  cli.touch('fixed');
  expect(await cli.run('retry', '--input', 'env=prod')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/2 runs.*--yes/),
  });
  expect(await cli.json('retry', '--input', 'env=prod', '--yes')).toMatchObject({
    code: 3,
    value: { items: ids.slice(0, 2).map((id) => ({ id, status: 'suspended' })) },
  });
  expect((await cli.run('approve', ids[0].slice(-8), 'go')).code).toBe(0);
  expect(await cli.json('cancel', ids[1].slice(-8), ids[2])).toMatchObject({
    code: 2,
    value: { items: [{ id: ids[1], status: 'cancelled' }], refused: [{ id: ids[2], code: 'conflict' }] },
  });
});

test('backfill runs each instant once', async () => {
  const file = cli.file('nightly', [{ id: 'a', run: 'true' }], { on: [{ schedule: '@daily' }] });
  writeFileSync(join(cli.cwd, 'runchart.yaml'), JSON.stringify({ templates: [file] }));
  for (const outcome of ['started', 'exists']) {
    expect(await cli.json('backfill', 'nightly', '--from', '2020-01-01', '--to', '2020-01-02')).toMatchObject({
      code: 0,
      value: { items: [1, 2].map(() => ({ outcome, status: 'completed' })) },
    });
  }
});
