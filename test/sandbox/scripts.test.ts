import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { logText, until, useEngine } from '../support/index.ts';
import { confined, describeSandbox, folderWith, processesWith, succeeding, userHome } from './sandbox.ts';

const host = useEngine();

async function outcomeOf(script: string, fields: object = {}) {
  const run = await host.run([confined(script, fields)]);
  return run.error ?? run.state.out;
}

describeSandbox('the files of a sandboxed script', () => {
  test('the working folder is writable, npm test runs there, and nothing else is left in it', async () => {
    const cwd = folderWith({ 'package.json': '{"scripts": {"test": "node -p 6*7 >result"}}' });
    expect(await outcomeOf('npm test --silent --no-update-notifier; ls -A', { cwd })).toBe('package.json\nresult');
    expect(readdirSync(cwd)).toEqual(['package.json', 'result']);
    expect(readFileSync(join(cwd, 'result'), 'utf8')).toBe('42\n');
  });

  test('HOME and the temporary folder are writable, and last for one step', async () => {
    const run = await host.run([
      confined('echo a >~/note; echo b >$TMPDIR/note; cat ~/note /tmp/note'),
      confined(succeeding('cat ~/note', 'cat /tmp/note'), { id: 'next', after: 's', outputKey: 'seen' }),
    ]);
    expect(run).toMatchObject({ state: { out: 'a\nb', seen: '' }, warnings: [] });
    expect(readdirSync(join(host.store.home, 'sandboxes'))).toEqual([]);
  });

  test('the system can be read and not written, by root either', async () => {
    const writable = ['/', '/usr/bin', '/etc', '/etc/passwd', '/proc/sys/kernel/core_pattern'];
    const script = succeeding('cat /etc/passwd', 'test -s /etc/shadow', ...writable.map((path) => `test -w ${path}`));
    expect(await outcomeOf(script)).toBe('cat /etc/passwd');
    expect(await outcomeOf('grep CapEff /proc/self/status')).toMatch(/\t0+$/);
  });

  test("the admin token, another run's folder and the user's home are hidden", async () => {
    const token = join(host.store.home, 'admin-token');
    writeFileSync(token, 'secret');
    const other = await host.run([confined('echo mine >file; pwd')]);
    const reads = [token, `${other.state.out}/file`, `${userHome({ key: 'secret' })}/key`].map((path) => `cat ${path}`);
    expect(await outcomeOf(succeeding(...reads), { sandbox: false })).toBe(reads.join('\n'));
    expect(await outcomeOf(succeeding(...reads))).toBe('');
    expect(await outcomeOf(succeeding(...reads), { sandbox: { read: [join(host.store.home, '..')] } })).not.toContain(
      token,
    );
  });

  test('read and write show the paths that they list', async () => {
    const home = userHome({ 'docs/a': 'a', 'cache/b': 'b', key: 'secret' });
    const allowed = [`cat ${home}/docs/a`, `touch ${home}/cache/new`];
    const script = succeeding(...allowed, `touch ${home}/docs/new`, `cat ${home}/key`);
    expect(await outcomeOf(script, { sandbox: { read: ['~/docs'], write: [`${home}/cache`] } })).toBe(
      allowed.join('\n'),
    );
    expect(existsSync(join(home, 'cache/new'))).toBe(true);
    expect(await outcomeOf('true', { sandbox: { read: ['~/none'] } })).toContain(`${home}/none does not exist`);
  });

  test('the programs on PATH run with their libraries, and the files beside them stay hidden', async () => {
    const home = userHome({
      'tool/bin/greet': '#!/bin/sh\ncat "$(dirname "$0")/../lib/text"',
      'tool/lib/text': 'hello\n',
      'tool/credentials': 'secret',
      'node_modules/a/cli': '#!/bin/sh\ncat "$(dirname "$(realpath "$0")")/../b/text"',
      'node_modules/b/text': 'linked\n',
    });
    symlinkSync('../../node_modules/a/cli', join(home, 'tool/bin/linked'));
    vi.stubEnv('PATH', `${home}/tool/bin:${process.env.PATH}`);
    const script = `greet; linked\n${succeeding(`cat ${home}/tool/credentials`, `touch ${home}/tool/bin/new`)}`;
    expect(await outcomeOf(script)).toBe('hello\nlinked');
  });

  test("a link that one step leaves does not become the next step's working folder", async () => {
    const [cwd, outside] = [folderWith(), folderWith({ key: 'secret' })];
    const run = await host.run([
      confined(`ln -s ${outside} sub`, { cwd }),
      confined('cat key', { id: 'next', after: 's', cwd: join(cwd, 'sub') }),
    ]);
    expect(run.error).toContain(`${cwd}/sub is a symbolic link to ${outside}, which a sandbox does not follow`);
    expect(await outcomeOf('true', { cwd: userHome({}) })).toContain('a home that a sandbox must hide');
  });
});

describeSandbox('a sandboxed script', () => {
  test.each(['run', 'script'])('under %s has only the listed variables', async (field) => {
    for (const name of ['GITHUB_TOKEN', 'DATABASE_URL', 'EDITOR', 'MY_KEY']) vi.stubEnv(name, `value of ${name}`);
    vi.stubEnv('LC_TIME', 'C');
    const step = { id: 's', [field]: 'env | cut -d= -f1', env: { A: 1 }, secrets: ['MY_KEY'], outputKey: 'out' };
    const { state } = await host.run({ sandbox: true, steps: [step] });
    const names = `${state.out}`.split('\n').filter((name) => !/^(LANG|LC_(?!TIME)|(PWD|SHLVL|_)$)/.test(name));
    expect(names.sort()).toEqual(['A', 'HOME', 'LC_TIME', 'MY_KEY', 'PATH', 'TMPDIR']);
  });

  test('cannot have its variables run a file outside the sandbox', async () => {
    const outside = folderWith();
    const cwd = folderWith({ start: `touch ${outside}/ran 2>/dev/null || true` });
    // biome-ignore lint/suspicious/noTemplateCurlyInString: this string is bash
    const step = confined('a=x; echo ${a/x/{{value}}}', { cwd, env: { BASH_ENV: './start' } });
    expect((await host.run([step], { input: { value: '&' } })).state.out).toBe('&');
    expect(readdirSync(outside)).toEqual([]);
  });

  test('keeps its exit code, its late output and its interpreter', async () => {
    expect(await outcomeOf('echo no >/dev/stderr; exit 3')).toMatch(/exited with code 3: no$/);
    expect(await outcomeOf('exec > >(sort); echo b; echo a')).toBe('a\nb');
    expect(await outcomeOf('#!/usr/bin/env node\nconsole.log(process.env.HOME)')).toBe('/run/runchart/home');
  });

  test('that never started is not taken for one that exited with an allowed code', async () => {
    const error = await outcomeOf('#!/no/such/program\n', { extras: { okExitCodes: [1, 127] } });
    expect(error).toContain('The sandbox could not be set up: /no/such/program is not on the PATH, or is hidden');
  });

  test('can make a sandbox of its own, as some agents do', async () => {
    expect(await outcomeOf('bwrap --unshare-user --unshare-net --ro-bind / / echo inner')).toBe('inner');
  });

  test('sees only its own processes, and none outlives it', async () => {
    const name = randomUUID();
    const script = `setsid bash -c 'exec -a ${name} sleep 300' &>/dev/null &\n${succeeding(`kill -0 ${process.pid}`)}`;
    expect(await outcomeOf(script)).toBe('');
    expect(processesWith(name)).toBe(0);
  });

  test('gets TERM on a cancel, and leaves no process', async () => {
    const [name, cwd] = [randomUUID(), folderWith()];
    const script = `trap 'touch stopped' TERM; (exec -a ${name} sleep 300) & wait`;
    const id = await host.start([confined(script, { cwd, sandbox: { network: [] } })]);
    await until(() => processesWith(name) === 1);
    await host.ws.cancel(id);
    await until(() => processesWith(name) === 0 && existsSync(join(cwd, 'stopped')));
  });

  test('takes the nearest setting', async () => {
    const where = (id: string, fields = {}) => ({ id, run: 'echo $HOME', outputKey: id, ...fields });
    const home = userHome({});
    const run = await host.run({
      sandbox: 'auto',
      steps: [
        where('template'),
        { id: 'block', sandbox: false, steps: [where('inherited'), where('own', { sandbox: true })] },
        where('items', { each: [1], sandbox: false }),
      ],
    });
    const inside = '/run/runchart/home';
    expect(run).toMatchObject({
      state: { template: inside, inherited: home, own: inside, items: [home] },
      warnings: [],
    });
  });
});

test('where bubblewrap fails, the step fails before its script starts, and auto runs it with a warning', async () => {
  const tools = folderWith({ bwrap: '#!/bin/sh\necho no namespaces >&2; exit 1' });
  vi.stubEnv('PATH', `${tools}:${process.env.PATH}`);
  const refused = await host.run([confined('echo ran')]);
  expect(refused.error).toMatch(/No sandbox can be made: .*(no namespaces.*user namespaces|needs Linux)/);
  expect(await logText(host.ws, refused.id, 's')).not.toContain('ran\n');
  const run = await host.run([confined('echo ran', { sandbox: 'auto' })]);
  expect(run).toMatchObject({ state: { out: 'ran' }, warnings: [expect.stringContaining('ran unconfined')] });
});

test.runIf(process.platform === 'linux')('without bubblewrap, the error says what to install', async () => {
  vi.stubEnv('PATH', folderWith());
  expect(await outcomeOf('echo ran')).toContain('apt-get install bubblewrap');
});

test.each([
  [{ network: ['https://example.com'] }, 'name or name:port'],
  [{ network: ['example.com:0'] }, 'name or name:port'],
  [{ read: ['{{path}}'] }, 'no placeholder'],
  [{ netwrok: [] }, 'netwrok'],
  ['yes', 'auto'],
])('a template with the sandbox %j is refused', async (sandbox, message) => {
  await expect(host.save([confined('true', { sandbox })])).rejects.toThrow(message);
});
