// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these strings are bash
import { mkdirSync, realpathSync } from 'node:fs';
import { join, relative } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { logText, type StepFields, stepOf, until, useEngine } from '../support/index.ts';
import { isAlive } from './processes.ts';

const host = useEngine();
afterEach(() => vi.unstubAllEnvs());

const sh = (script: string, fields?: StepFields) => ({ id: 's', script, outputKey: 'out', ...fields });

describe('output', () => {
  test('is trimmed stdout, and the steps of a run share a folder', async () => {
    const run = await host.run([sh('echo " hi " > f; echo note >&2', { id: 'a' }), sh('cat f', { after: 'a' })]);
    const folder = join(host.engine.home, 'pipelines', run.id);
    expect(run.state).toEqual({ out: 'hi', a_runDir: folder, s_runDir: folder });
    expect(await logText(host.ws, run.id, 'a')).toBe('note\n');
  });

  test('may be written to the standard streams by name', async () => {
    const script = `set -eo pipefail; echo a; echo b >/dev/stdout; echo c >>/dev/fd/1; echo d | tee /dev/stderr
      echo e >/dev/stderr; cat /dev/stdin; echo f | dd of=/dev/stdout 2>/dev/null`;
    const run = await host.run([sh(script)]);
    expect(run.state.out).toBe('a\nb\nc\nd\nf');
    expect((await host.run([sh('echo a >/dev/stderr; echo b >/dev/stderr; exit 1')])).error).toMatch(/: a\nb$/);
  });

  test('is parsed as JSON on request, with the digits of a large id', async () => {
    const extras = { parse: 'json' };
    const run = await host.run([sh(`printf '\\xef\\xbb\\xbf{"id": 9007199254740993, "n": [1]}\\r\\n'`, { extras })]);
    expect(run.state.out).toEqual({ id: '9007199254740993', n: [1] });
    expect((await host.run([sh('echo nope', { extras })])).error).toContain('not JSON');
  });

  test('keeps NUL, and characters that arrive in two pieces', async () => {
    const run = await host.run([sh(`printf 'a\\0b'; yes é😀 | head -n 50000 | tr -d '\\n'`)]);
    expect(run.state.out === `a\0b${'é😀'.repeat(50_000)}`).toBe(true);
  });

  test('of 50 MB drains, and fails by the name of the limit if it is to be kept', async () => {
    const script = 'yes out | head -c 25000000 & yes err | head -c 25000000 >&2; wait';
    expect((await host.run([sh(script, { outputKey: null })])).status).toBe('completed');
    expect((await host.run([sh('yes')])).error).toContain('limit of 4 MiB (limits.outputBytes)');
  });
});

describe('exit codes', () => {
  test('a failure has the code and the end of stderr', async () => {
    const run = await host.run([sh('seq 100000 >&2; echo disk full >&2; exit 3')]);
    const { error } = stepOf(run, 's');
    expect(error).toMatch(/^The script exited with code 3: ….*100000\ndisk full$/s);
    expect(error?.length).toBeLessThan(2100);
    expect(run.state).toEqual({});
  });

  test('okExitCodes accepts those codes and 0, and writes the code', async () => {
    const exit = (code: number) => host.run([sh(`echo x; exit ${code}`, { extras: { okExitCodes: [1] } })]);
    expect((await exit(1)).state).toMatchObject({ out: 'x', s_exitCode: 1 });
    expect((await exit(0)).state).toMatchObject({ out: 'x', s_exitCode: 0 });
    expect((await exit(2)).status).toBe('failed');
  });

  test('a signal is named', async () => {
    expect((await host.run([sh('kill -9 $$')])).error).toContain('killed by SIGKILL');
  });
});

describe('the script', () => {
  test('gets awkward text as it is', async () => {
    const title = `it's "q" \`echo no\` $(echo no) {{other}} \\ *\n  second line`;
    const run = await host.run([sh('printf %s {{title}} "{{n}}" {{list}}{{gone?}}')], {
      input: { title, other: 'no', n: 1, list: [null] },
    });
    expect(run.state.out).toBe(`${title}1[null]`);
  });

  test('and its values may be larger than an argument', async () => {
    const script = `# ${'x'.repeat(300_000)}\nprintf %s {{diff}} | wc -c`;
    expect((await host.run([sh(script)], { input: { diff: "+'\n".repeat(100_000) } })).state.out).toBe('300000');
  });

  test('fails by name on a missing value, on NUL, and on text in arithmetic', async () => {
    const input = { nul: 'a\0b', text: 'x' };
    expect((await host.run([sh('echo {{nowhere}}')])).error).toContain('nowhere');
    expect((await host.run([sh('echo {{nul}}')], { input })).error).toMatch(/\{\{nul\}\}.*NUL/);
    expect((await host.run([sh('echo $(({{text}}))')], { input })).error).toMatch(/\{\{text\}\}.*integer/);
  });

  test('is refused where a value cannot be data', async () => {
    await expect(host.save([sh('true\nunset {{name}}')])).rejects.toMatchObject({
      issues: [{ code: 'unsafe-placeholder', stepId: 's', message: expect.stringContaining('line 2') }],
    });
  });

  test('is refused a replacement on a bash that would change the value', async () => {
    const input = { v: 'b&' };
    const old = { extras: { env: { BASH_COMPAT: '32' } } };
    const quoted = 's=xax; echo "${s/a/{{v}}}"';
    expect((await host.run([sh(quoted)], { input })).state.out).toBe('xb&x');
    expect((await host.run([sh(quoted, old)], { input })).error).toMatch(/\{\{v\}\} on line 1.*before 4\.3/);
    expect((await host.run([sh(`shopt -s compat32; ${quoted}`)], { input })).error).toContain('before 4.3');
    const portable = 's=xax; r=${s/a/{{v}}}; echo "$r" "${r/{{v}}/-}"';
    expect((await host.run([sh(portable)], { input })).state.out).toBe('xb&x x-x');
    expect((await host.run([sh(portable, old)], { input })).error).toContain('compatibility level');
  });

  test('may have CRLF and a byte-order mark, and finds stdin closed', async () => {
    const run = await host.run([sh('\uFEFFcat\r\nif true; then\r\n  echo a\r\n  echo b\r\nfi\r\n')]);
    expect(run.state.out).toBe('a\nb');
  });

  test("works in extras.cwd, else the template's", async () => {
    const [a, b] = ['a', 'b'].map((name) => join(realpathSync(host.engine.home), name));
    for (const folder of [a, b]) mkdirSync(folder);
    const steps = [sh('pwd -P', { id: 't', outputKey: 't' }), sh('pwd -P', { extras: { cwd: '{{b}}' } })];
    const run = await host.run({ cwd: relative('.', a), steps }, { input: { b } });
    expect(run.state).toMatchObject({ t: a, out: b, s_runDir: b });
    expect((await host.run([sh('true', { extras: { cwd: join(a, 'gone') } })])).error).toContain(join(a, 'gone'));
  });

  test("works in the run's folder where the cwd renders empty", async () => {
    const run = await host.run({ cwd: '{{folder?}}', steps: [sh('pwd -P')] });
    expect(run.state.out).toBe(join(realpathSync(host.engine.home), 'pipelines', run.id));
  });

  test('takes null for an absent extra', async () => {
    const extras = { cwd: null, env: null, parse: null, okExitCodes: null };
    expect((await host.run([sh('echo 1', { extras })])).state).toEqual({ out: '1', s_runDir: expect.any(String) });
  });
});

describe('the environment', () => {
  test("is the engine's less credentials, with what the template adds", async () => {
    const names = 'RUNCHART_X MY_TOKEN KEY a_secret_b DB_PASSWORD MONKEY GITHUB_TOKEN NPM_TOKEN'.split(' ');
    for (const name of names) vi.stubEnv(name, `value of ${name}`);
    const script = `for name in ${names.join(' ')}; do [[ -v $name ]] && echo $name; done; echo "$WHO" $N`;
    const steps = [sh(script, { extras: { env: { WHO: '<{{who}}>', N: 3 } } })];
    const run = await host.run({ secrets: ['NPM_TOKEN'], steps }, { input: { who: '$(me)' } });
    expect(run.state.out).toBe('MONKEY\nGITHUB_TOKEN\nNPM_TOKEN\n<$(me)> 3');
  });

  test('keeps names that only look like secrets, and warns when a script reads a withheld one', async () => {
    const kept = 'PASSWORD_STORE_DIR ANSIBLE_HOST_KEY_CHECKING RSA_KEY_SIZE APP_PUBLIC_KEY CACHE_KEY'.split(' ');
    const withheld = 'SHOP_KEY_0 SSH_HOST_KEY VAULT_TOKEN_FILE SECRET_PUBLIC_KEY RUNCHART_DIR'.split(' ');
    for (const name of [...kept, ...withheld]) vi.stubEnv(name, 'x');
    const script = `for name in ${[...kept, ...withheld].join(' ')}; do [[ -v $name ]] && echo $name; done; : $SHOP_KEY_0`;
    const run = await host.run([sh(script)]);
    expect(run.state.out).toBe(kept.join('\n'));
    expect(run.warnings).toEqual([expect.stringMatching(/\$SHOP_KEY_0.*"secrets"/)]);
  });

  test("keeps git's settings whole, and masks a credential in their names", async () => {
    vi.stubEnv('GIT_CONFIG_COUNT', '1');
    vi.stubEnv('GIT_CONFIG_KEY_0', 'url.https://me:QQQQQQQQ@example.com/.insteadOf');
    vi.stubEnv('GIT_CONFIG_VALUE_0', 'short:');
    const run = await host.run([sh('git config --get-regexp "me:.*insteadof"', { outputKey: null })]);
    expect(await logText(host.ws, run.id)).toMatch(/^url\.https:\/\/me:[^Q]+@example.com\/.insteadof short:/);
  });

  test('a missing secret, and a variable that no environment can hold, fail the step', async () => {
    expect((await host.run({ secrets: ['NOT_SET'], steps: [sh('true')] })).error).toContain('NOT_SET');
    const steps = [sh('true', { extras: { env: { VALUE: '{{v}}' } } })];
    expect((await host.run(steps, { input: { v: '\0' } })).error).toMatch(/VALUE.*NUL/);
    expect((await host.run(steps, { input: { v: 'x'.repeat(3_000_000) } })).error).toContain('limit');
  });

  test('secrets are masked, also across two chunks and where the error cuts stderr', async () => {
    vi.stubEnv('NPM_TOKEN', 'QQQQQQQQZZZZZZZZ');
    vi.stubEnv('GITHUB_TOKEN', 'JJJJJJJJ');
    const script = `printf 'go %s' \${NPM_TOKEN:0:8}; until [[ -e go ]]; do sleep 0.01; done; echo \${NPM_TOKEN:8}
      printf '%s%1984s%s' $NPM_TOKEN . $GITHUB_TOKEN >&2; exit 1`;
    const steps = [sh(script), { id: 'go', after: 'wait', script: 'touch go' }];
    const wait = { id: 'wait', bodyKey: 'flow.waitForEvent', extras: { eventType: 'go' } };
    const id = await host.start({ secrets: ['NPM_TOKEN'], steps: [...steps, wait] });
    await until(async () => (await logText(host.ws, id)).includes('go'));
    await host.ws.send(id, { type: 'go' });
    const run = await host.ws.wait(id);
    expect(run.error).toContain('exited with code 1');
    expect(`${run.error}${await logText(host.ws, id)}`).not.toMatch(/QQ|ZZ|JJ/);
  });
});

describe('processes', () => {
  const pidsOf = async (id: string) =>
    (await until(async () => (await logText(host.ws, id)).match(/\d+/g))).map(Number);
  const allGone = (pids: number[]) => until(() => !pids.some(isAlive), { timeoutMs: 10_000 });

  test('the step ends with the script, though a background process holds stdout', async () => {
    const run = await host.run([sh('sleep 300 & echo $!; seq 100000')]);
    const [pid, ...lines] = String(run.state.out).split('\n');
    expect(lines).toHaveLength(100_000);
    await allGone([Number(pid)]);
  });

  test('output that passes through a filter is kept', async () => {
    expect((await host.run([sh('exec > >(sort); echo b; echo a')])).state.out).toBe('a\nb');
  });

  test('what a script leaves in any group is gone when its step ends, unless it has a session of its own', async () => {
    const run = await host.run([
      sh('set -m; sleep 300 &>/dev/null & echo $!; set +m; setsid sleep 30 &>/dev/null & echo $!'),
    ]);
    const [job = 0, server = 0] = String(run.state.out).split('\n').map(Number);
    expect([job, server].map(isAlive)).toEqual([false, true]);
    process.kill(server);
  });

  test.each([
    'sleep 300 & echo $$ $!; wait',
    "trap '' TERM; sleep 300 & echo $$ $!; wait",
    "timeout 300 bash -c 'sleep 300 & echo $$ $!; wait'; true",
    'set -m; (sleep 300 & echo $$ $!) & sleep 300',
    `setsid bash -c 'trap "" TERM; sleep 300 & echo $$ $!; wait'; true`,
  ])('none survives a cancel of %j', async (script) => {
    const id = await host.start([sh(script)]);
    const pids = await pidsOf(id);
    expect(pids.map(isAlive)).toEqual([true, true]);
    await host.ws.cancel(id);
    await allGone(pids);
  });

  test('a retry starts only when those of the attempt that timed out are gone', async () => {
    const script = `if [[ ! -e first ]]; then set -m; (trap '' TERM; exec sleep 300) & echo $! >first; wait; fi
      grep -qs '^State:.[^ZX]' "/proc/$(<first)/status" && echo running || echo gone`;
    const run = await host.run([sh(script, { timeoutMs: 1500, retryPolicy: { maxAttempts: 2, initialDelayMs: 1 } })]);
    expect(run.state.out).toBe('gone');
  });

  test('none survives a timeout, and the script may clean up first', async () => {
    const script = "trap 'touch cleaned; exit' TERM; (trap '' TERM; sleep 300) & echo $$ $!; wait";
    const run = await host.run([
      sh(script, { timeoutMs: 1000, continueOnFail: true }),
      { id: 'next', after: 's', script: 'until [[ -e cleaned ]]; do sleep 0.01; done', timeoutMs: 10_000 },
    ]);
    expect([stepOf(run, 's').status, run.status]).toEqual(['failed', 'completed']);
    await allGone(await pidsOf(run.id));
  });
});
