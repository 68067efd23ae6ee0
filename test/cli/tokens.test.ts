import { statSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keptSecret } from '../../api/cli/connection/private-file.ts';
import { createClient } from '../../api/http/client.ts';
import { gate, useCli } from './cli.ts';

const cli = useCli();

test('a token that may only approve answers from another machine, in its own workspace, until it is revoked', async () => {
  const server = cli.start(['serve', '--port', '0'], { RUNCHART_TOKEN: 't' });
  const url = await server.prints(/Listening on (\S+)/);
  const team = createClient({ url, token: 't' }, 'team');
  await team.putTemplate({ id: 'ship', steps: [gate('review'), gate('again', { after: 'review', outputKey: 'b' })] });
  const { id } = await team.start('ship');

  const token = (
    await cli.run('tokens', 'create', 'dana', '--scope', 'approve', '--group', 'sre', '--expires', '90d', '-w', 'team')
  ).stdout.trim();
  const approve = (step: string) =>
    cli.start(['approve', id, step], { RUNCHART_URL: url, RUNCHART_TOKEN: token }).ended;
  await expect(team.submit(id, 're-view', {})).rejects.toThrow('There is no step "re-view". Did you mean "review"?');
  const saving = cli.start(['run', cli.file('mine', [gate('a')])], { RUNCHART_URL: url, RUNCHART_TOKEN: token });
  expect(await saving.ended).toMatchObject({ code: 2, stderr: expect.stringContaining('Running a file saves it') });
  expect((await approve('review')).code).toBe(3);
  expect((await team.getRun(id)).steps).toContainEqual(expect.objectContaining({ id: 'review', answeredBy: 'dana' }));

  expect((await cli.run('tokens', 'revoke', 'dana', '-w', 'team')).code).toBe(0);
  expect((await cli.run('tokens', 'list', '-w', 'team')).stdout).toMatch(/dana +approve +\d\S+ \S+ +\d/);
  expect((await team.listTokens()).items).toMatchObject([{ groups: ['sre'], expiresAt: expect.any(String) }]);
  const audit = await cli.run('audit', '--actor', 'dana', '--since', '1h', '-w', 'team');
  expect(audit.stdout).toMatch(new RegExp(`dana +submit +${id} +done +stepId=review decision=approved`));
  expect(await approve('again')).toMatchObject({ code: 2, stderr: expect.stringContaining('token') });
});

test("a command on the database itself is recorded under the system's user", async () => {
  await cli.run('tokens', 'create', 'ci', '--scope', 'run');
  const { items } = (await cli.json('audit')).value;
  expect(items).toMatchObject([{ actor: userInfo().username, operation: 'createToken', details: { name: 'ci' } }]);
});

test("a home that is first made for the admin token is its owner's alone", async () => {
  await keptSecret(join(cli.cwd, 'home/admin-token'));
  expect(statSync(join(cli.cwd, 'home')).mode & 0o777).toBe(0o700);
});
