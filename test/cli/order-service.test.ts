import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { root, useCli } from './cli.ts';

const cli = useCli();

test('the order service attaches to its run again in a new process', async () => {
  symlinkSync(cli.home, join(cli.cwd, '.runchart'));
  const service = async (event) => {
    const { stdout, ...rest } = await cli.launch(process.execPath, [
      join(root, 'docs/examples/order-service.js'),
      event,
    ]).ended;
    expect(rest).toEqual({ code: 0, stderr: '' });
    return JSON.parse(stdout);
  };
  const { order, runId } = await service('place');
  expect(order).toEqual({ fulfilling: 'unpaid' });
  expect(await service('pay')).toEqual({ order: 'shipped', runId, label: 'From the shelf of A1, paid by card' });
});
