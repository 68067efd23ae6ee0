// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these strings are bash
import { afterEach, describe, expect, test, vi } from 'vitest';
import { ask, shell } from '../agents/agents.ts';
import { logText, useEngine } from '../support/index.ts';

const host = useEngine();
afterEach(() => vi.unstubAllEnvs());

const step = (run: string, fields: object = {}) => ({ id: 's', run, outputKey: 'out', ...fields });

async function outcomeOf(script: string, fields: object = {}, input = {}) {
  const run = await host.run([step(script, fields)], { input });
  return run.error ?? run.state.out;
}

describe('a failing command', () => {
  test.each(['false\necho on', 'false | cat; echo on', '#!/bin/sh\nfalse\necho on', 'x=$(false); echo on'])(
    'stops %j',
    async (script) => expect(await outcomeOf(script)).toMatch(/exited with code 1$/),
  );

  test('is quoted with the end of both streams, however much either holds', async () => {
    const error = await outcomeOf('yes é | head -n 9000 || true; echo expected 2; seq 9000 >&2; exit 3');
    expect(error).toMatch(/code 3: ….*é\nexpected 2\n….*\n9000$/s);
    expect(Buffer.byteLength(error)).toBeGreaterThan(7900);
    expect(Buffer.byteLength(error)).toBeLessThanOrEqual(8192);
  });

  test('may be allowed by okExitCodes', async () => {
    const run = await host.run([step('echo [1]; exit 3', { extras: { okExitCodes: [3], parse: 'json' } })]);
    expect(run.state).toEqual({ out: [1], s_exitCode: 3 });
  });
});

describe('a first line', () => {
  test('that names bash adds its flags, and keeps the line numbers', async () => {
    expect(await outcomeOf('\uFEFF#!/usr/bin/env -S bash -u\r\necho $nothing\r\n')).toContain('line 2: nothing');
    expect(await outcomeOf('#!/usr/bin/env -S A=1 bash --noprofile -l\nshopt -q login_shell; echo $A')).toBe('1');
    expect(await outcomeOf('#!/bin/bash -Z\necho on')).toContain('invalid option');
  });

  test('with -x traces only the script', async () => {
    const run = await host.run([step('#!/bin/bash -x\necho {{a}} >/dev/null')], { input: { a: 'one' } });
    expect(await logText(host.ws, run.id, 's')).toMatch(/^\++ eval .*\n\++ echo one\n$/s);
  });

  test('that names another program gives it a file, and values through env', async () => {
    const script = '#!/usr/bin/env node\nconsole.log(process.env.WHO, "\\{{who}}", require("fs").readdirSync("."))';
    expect(await outcomeOf(script, { env: { WHO: '{{who}}' } }, { who: '"; $x' })).toBe('"; $x {{who}} []');
    expect(await outcomeOf('#!/no/such/program\n')).toContain('Could not start /no/such/program');
  });
});

test.each([
  ['#!/usr/bin/env python3\nprint("{{who}}")', 'env: { NAME: "{{who}}" }'],
  ['#!/bin/bash {{flags}}\ntrue', 'cannot choose the program'],
  ['unset {{$run.id}}', '{{$run.id}} on line 1'],
  ['echo ${{ who }}', 'GitHub Actions'],
])('saving refuses %j', async (script, message) => {
  const refusal = await host.save([step(script)]).catch((error) => error);
  expect(refusal.issues).toMatchObject([{ severity: 'error', message: expect.stringContaining(message) }]);
});

test('a script only warns of a first line and of the syntax of GitHub Actions', async () => {
  const steps = [{ id: 's', script: '#!/bin/bash -e\necho ${{ run_id }}', extras: { allow: ['missing-key'] } }];
  const { warnings } = await host.ws.putTemplate({ id: 'habits', steps });
  expect(warnings.map(({ code }) => code).sort()).toEqual(['ignored-shebang', 'literal-placeholder']);
});

test.each(['run', 'script'])('a no-break space in a %s gets a warning that names its line', async (field) => {
  const steps = [{ id: 's', [field]: 'true\nrm -f old\u00A0older' }];
  const { warnings } = await host.ws.putTemplate({ id: 'pasted', steps });
  expect(warnings).toMatchObject([{ code: 'no-break-space', message: expect.stringContaining('line 2') }]);
});

describe('a failure that bash ignores', () => {
  const warningsOf = async (script: string, fields = {}) =>
    (await host.ws.putTemplate({ id: 'ignored', steps: [step(script, fields)] })).warnings;

  test.each([
    ['! true\necho on', 1],
    ['# A comment.\n! true {{$run.id}} | cat; echo on', 2],
    ['false && true\necho on', 1],
    ['true\r\nfalse &&\r\n  true\r\necho on', 2],
    ['for x in a; do\n  false && true\n  echo on\ndone', 2],
  ])('warns in %j', async (script, line) => {
    expect(await outcomeOf(script)).toBe('on');
    const message = expect.stringContaining(`line ${line} of the script`);
    expect(await warningsOf(script)).toMatchObject([{ code: 'ignored-failure', message }]);
    expect(await warningsOf(script, { extras: { allow: ['ignored-failure'] } })).toEqual([]);
  });

  test.each([
    'a\n! b\n# The end.\n',
    'a; b && c;',
    '! a || exit 1\nb',
    'a && b || exit 1\nc',
    'if ! a; then b; fi; while a && b; do c; done; d',
    '[ -f a ] && b\n[[ a && b ]] && c\n(( 1 )) && d\ne',
    'a && b\nstatus=$?',
    'a && b &\nwait',
    'a && { b; c; }',
    'a && (b) > file',
    'f() { ! a; }\nf',
    'echo "a && b"\ncat <<END\n! a\nb && c\nEND\nd',
    'set +e\na && b\nc',
    '#!/usr/bin/env node\na && b\nc',
  ])('is not found in %j', async (script) => expect(await warningsOf(script)).toEqual([]));
});

test('text that does not fit the outputSchema names extras.parse', async () => {
  const outputSchema = { type: 'object' };
  expect(await outcomeOf('echo {}', { outputSchema })).toMatch(/unless it has extras\.parse: json$/);
  expect(await outcomeOf('echo 1', { outputSchema, extras: { parse: 'json' } })).toMatch(
    /must be an object, not [^.]*$/,
  );
});

describe('credentials', () => {
  const names = ['GITHUB_TOKEN', 'DATABASE_URL', 'JDBC_URL', 'PLAIN_URL'];
  const listSet = `for name in ${names.join(' ')}; do [[ ! -v $name ]] || printf "$name "; done`;
  const stubAll = () => {
    vi.stubEnv('GITHUB_TOKEN', 'made-up-token');
    vi.stubEnv('DATABASE_URL', 'postgres://app:made-up@db.invalid/app');
    vi.stubEnv('JDBC_URL', 'jdbc:postgresql://db.invalid/app?user=app&password=made-up');
    vi.stubEnv('PLAIN_URL', 'https://user@registry.invalid:8443/@scope');
  };

  test('reach a run only if they are listed, and a script as before', async () => {
    stubAll();
    expect(await outcomeOf(listSet)).toBe('PLAIN_URL');
    const listed = await host.run({ secrets: ['GITHUB_TOKEN', 'DATABASE_URL'], steps: [step(listSet)] });
    expect(listed.state.out).toBe('GITHUB_TOKEN DATABASE_URL PLAIN_URL');
    expect((await host.run([{ id: 's', script: listSet, outputKey: 'out' }])).state.out).toBe(names.join(' '));
  });

  test("give git the token for GitHub's host alone, masked", async () => {
    stubAll();
    vi.stubEnv('GITHUB_API_URL', 'https://api.hub.invalid');
    const header = (site: string) => `git config --get-urlmatch http.extraHeader https://${site}/a/b.git`;
    const steps = [step(`${header('hub.invalid')}; ${header('other.invalid')}`)];
    expect((await host.run({ secrets: ['GITHUB_TOKEN'], steps })).error).toMatch(/1: Authorization: Basic \*\*\*$/);
    expect((await host.run(steps)).error).toMatch(/code 1$/);
  });
});

test('the nearest env wins in a run, a script and an agent', async () => {
  const print = 'echo "$A $B $C"';
  await host.ws.putAgent({ id: 'a', harness: { type: 'command', command: ['sh', '-c', print], env: { A: 1, C: 1 } } });
  const env = { B: '{{who}}' };
  const steps = [step(print, { env }), { id: 't', script: print, outputKey: 't', env }, ask('u', 'a', 'Go', { env })];
  const run = await host.run({ env: { A: 'template', B: '{{absent}}' }, steps }, { input: { who: 'step' } });
  expect(run.state).toMatchObject({ out: 'template step', t: 'template step', u: 'template step 1' });
});

describe("a step's mode", () => {
  const modesIn = async (first: object[], modes: (string | undefined)[]) => {
    await host.ws.putAgent(shell('a', 'echo $RUNCHART_MODE'));
    const after = first.length > 0 ? 'space' : undefined;
    const run = await host.run([...first, ...modes.map((mode, index) => ask(`s${index}`, 'a', 'Go', { mode, after }))]);
    return run.error ?? modes.map((_, index) => run.state[`s${index}`]);
  };
  const space = (mode: string) => [{ id: 'space', bodyKey: 'messaging.createSpace', extras: { mode } }];

  test("replaces the template's", async () => {
    expect(await modesIn([], ['chat', undefined, 'plan'])).toEqual(['chat', 'review', 'plan']);
  });

  test("narrows a space's, and fails rather than widen it", async () => {
    expect(await modesIn(space('chat'), ['review', undefined])).toEqual(['review', 'chat']);
    expect(await modesIn(space('review'), ['chat'])).toContain('mode: chat, and its space allows only review');
  });
});
