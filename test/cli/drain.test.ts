import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createClient } from '../../api/http/client.ts';
import { statuses, until } from '../support/index.ts';
import { untilFile, useCli } from './cli.ts';

const cli = useCli();

test('a draining server answers and commits the executing step, and a second signal stops it at once', async () => {
  const exists = (name) => existsSync(join(cli.cwd, name));
  const serve = async () => {
    const server = cli.start(['serve', '--port', '0', '--drain', '10m'], { RUNCHART_TOKEN: 't' });
    return {
      ...server,
      client: createClient({ url: await server.prints(/Listening on (\S+)/), token: 't' }, 'default'),
    };
  };
  const first = await serve();
  const steps = [
    { id: 'slow', run: `touch slow; ${untilFile('go')}`, extras: { idempotent: false } },
    { id: 'next', after: 'slow', run: `touch next; ${untilFile('never')}` },
  ];
  await first.client.putTemplate({ id: 'long', cwd: '.', steps });
  const { id } = await first.client.start('long');
  await until(() => exists('slow'));
  first.child.kill('SIGTERM');
  await first.prints(/Draining/);
  expect(statuses(await first.client.getRun(id)).slow).toBe('running');
  cli.touch('go');
  expect([(await first.ended).code, exists('next')]).toEqual([0, false]);

  const second = await serve();
  await until(() => exists('next'));
  expect(statuses(await second.client.getRun(id)).slow).toBe('completed');
  // A signal that follows the first within a second counts as its echo, so they are sent until one counts.
  await until(() => !second.child.kill('SIGTERM'));
  expect((await second.ended).code).toBe(143);
});

test('--drain needs a unit', async () => {
  expect(await cli.run('serve', '--drain', '10')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('such as 90s'),
  });
});
