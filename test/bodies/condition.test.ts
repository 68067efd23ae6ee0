import { describe, expect, test } from 'vitest';
import { pass, statuses, useEngine } from '../support/index.ts';

const host = useEngine();

const condition = (extras: object, fields?: object) => ({ id: 'c', bodyKey: 'pipeline.condition', extras, ...fields });
const routeOf = async (extras: object, input?: Record<string, unknown>) => {
  const run = await host.run([condition(extras)], { input });
  return run.error ?? run.state.c_route;
};
const is = (left: unknown, op: string, right?: unknown) => ({ type: 'comparison', left, op, right });

describe('a predicate', () => {
  const input = { n: '100', zero: 0, empty: '', nil: null, pr: { title: 'Fix {{n}}' }, id: '9007199254740993' };

  test.each([
    [is('{{n}}', 'gt', 80), true],
    [is('n', 'lt', '80'), false],
    [is('n', 'equals', 100), true],
    [is('{{zero}}', 'lt', '{{n}}'), true],
    [is(1.5, 'gt', '1e0'), true],
    [is('id', 'gt', '9007199254740992'), true],
    [is('empty', 'lt', 1), false],
    [is('pr.title', 'gt', 1), false],
    [is('{{missing}}', 'lt', 1), false],
    [is('pr.title', 'contains', '\\{{n}}'), true],
    [is('pr.title', 'contains', 'fix'), false],
    [is('plain', 'equals', 'plain'), true],
    [is('{{missing}}', 'notEquals', 'x'), true],
    [is('nil', 'equals', ''), true],
    [is('zero', 'exists'), true],
    [is('empty', 'exists'), false],
    [is('nil', 'exists'), false],
    [is('constructor', 'exists'), false],
    [is('{{missing}}', 'notExists', null), true],
    [{ type: 'and', of: [is('n', 'exists'), is('nil', 'exists')] }, false],
    [{ type: 'or', of: [is('nil', 'exists'), { type: 'not', of: is('nil', 'exists') }] }, true],
  ])('%j is %s', async (predicate, holds) => {
    expect(await routeOf({ predicate }, input)).toBe(String(holds));
  });

  test('looks for files', async () => {
    const script = 'mkdir -p a/b node_modules; touch top a/b/deep node_modules/hidden; ln -s .. a/up; echo "$PWD/a"';
    const asked = {
      top: [{ paths: ['no', '{{name}}'] }, true],
      absolute: [{ paths: ['{{a}}/b'] }, true],
      shallow: [{ paths: ['deep'] }, false],
      deep: [{ paths: ['deep'], recursive: true }, true],
      skipped: [{ paths: ['hidden'], recursive: true }, false],
      negated: [{ paths: ['no', 'top'], negate: true }, false],
      based: [{ paths: ['b/deep'], baseKey: 'a' }, true],
      absent: [{ paths: ['{{missing}}', '{{missing}}/'], baseKey: null }, false],
    } as const;
    const routers = Object.entries(asked).map(([id, [fields]]) =>
      condition({ predicate: { type: 'fileExists', ...fields } }, { id, after: 'make' }),
    );
    const run = await host.run([{ id: 'make', script, outputKey: 'a' }, ...routers], { input: { name: 'top' } });
    expect(run.state).toMatchObject(
      Object.fromEntries(Object.entries(asked).map(([id, [, holds]]) => [`${id}_route`, String(holds)])),
    );
    const predicate = { type: 'fileExists', paths: ['b/deep'] };
    expect(await routeOf({ predicate }, { repo_local_path: run.state.a })).toBe('true');
    expect(await routeOf({ predicate }, { repo_local_path: 1 })).toContain('repo_local_path');
  });
});

describe('a switch', () => {
  const extras = { switchKey: 'a.b', cases: ['docs', 'Security', 404] };

  test('takes the first case that the value contains, else the default, else fails', async () => {
    expect(await routeOf(extras, { a: { b: 'SECURITY, not 404' } })).toBe('Security');
    expect(await routeOf(extras, { a: { b: 404 } })).toBe('404');
    expect(await routeOf({ ...extras, default: 'other' })).toBe('other');
    expect(await routeOf(extras, { a: { b: 'ui' } })).toMatch(/"a\.b" matches none.*docs, Security, 404/);
  });

  test('with exact, takes only a case that is the whole value', async () => {
    const exact = { switchKey: 'k', cases: ['approved', 'unapproved'], default: 'other', exact: true };
    expect(await routeOf(exact, { k: 'not approved' })).toBe('other');
    expect(await routeOf(exact, { k: ' Unapproved\n' })).toBe('unapproved');
    expect((await host.ws.putTemplate({ id: 't', steps: [condition(exact)] })).warnings).toEqual([]);
  });

  test("looks only at a gate's decision", async () => {
    const answer = { decision: 'rejected', reason: 'not approved' };
    expect(await routeOf({ switchKey: 'answer', cases: ['approved', 'rejected'] }, { answer })).toBe('rejected');
  });

  test('warns of a case that an earlier one hides', async () => {
    const steps = [condition({ switchKey: 'k', cases: ['safe', 'UNSAFE'] })];
    expect((await host.ws.putTemplate({ id: 't', steps })).warnings).toMatchObject([{ code: 'shadowed-case' }]);
  });

  test('takes its first route in a dry run, if it cannot decide', async () => {
    const run = await host.run([condition(extras), pass('docs', { after: 'c', route: 'docs' })], { dryRun: true });
    expect(statuses(run)).toMatchObject({ c: 'completed', docs: 'completed' });
  });
});

test('the first form that is present decides', async () => {
  const older = { left: 'k', op: 'equals', right: 'v' };
  const asSwitch = { ...older, switchKey: 'k', cases: ['v'] };
  expect(await routeOf({ ...older, predicate: null, switchKey: null }, { k: 'v' })).toBe('true');
  expect(await routeOf(asSwitch, { k: 'v' })).toBe('v');
  expect(await routeOf({ ...asSwitch, predicate: is('k', 'notExists') }, { k: 'v' })).toBe('false');
});

test.each([
  {},
  { switchKey: 'k' },
  { left: 'k', op: 'gt' },
  { predicate: is('k', 'matches', 'x') },
  { predicate: { type: 'xor', of: [] } },
  { predicate: { type: 'not', of: { type: 'fileExists', paths: ['x'], recursve: true } } },
])('%j is refused', async (extras) => {
  await expect(host.save([condition(extras)])).rejects.toMatchObject({ issues: [{ code: 'schema', stepId: 'c' }] });
});

test('a predicate past the nesting limit is refused by its name', async () => {
  let predicate: object = is('k', 'exists');
  for (let depth = 1; depth < 64; depth++) predicate = { type: 'not', of: predicate };
  expect(await routeOf({ predicate })).toBe('true');
  await expect(host.save([condition({ predicate: { type: 'not', of: predicate } })])).rejects.toThrow('limits.nesting');
});
