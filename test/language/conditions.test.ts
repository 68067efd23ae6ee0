import { describe, expect, test } from 'vitest';
import { fail, pass, set, statuses, stepOf, useEngine } from '../support/index.ts';
import { approved, rejected, useNotes } from './notes.ts';

const host = useEngine();
const { notes, note } = useNotes();

describe('if', () => {
  test('false skips the step and what depends on it, and a join below still runs', async () => {
    const steps = [pass('a', { if: 'n > 1' }), pass('b', { after: 'a' }), pass('c', { after: 'b', kind: 'join' })];
    const run = await host.run(steps, { input: { n: 1 } });
    expect(statuses(run)).toMatchObject({ a: 'skipped', b: 'skipped', c: 'completed' });
    expect(stepOf(run, 'a').attempts).toBe(0);
  });

  test('an optional step is skipped alone, unless a step before it was skipped', async () => {
    const run = await host.run([
      set('a', 1, { if: 'false', optional: true }),
      note('b', 'got {{a}}', { after: 'a', if: 'a == null' }),
      pass('off', { if: 'false' }),
      pass('c', { after: 'off', if: 'true', optional: true }),
      pass('d', { after: 'c' }),
    ]);
    expect(statuses(run)).toMatchObject({ a: 'skipped', b: 'completed', c: 'skipped', d: 'skipped' });
    expect(notes).toEqual(['got ']);
  });

  test.each(['brnach == "main"', 'branch > 1', 'branch'])(
    '%s fails the step once, and is quoted',
    async (condition) => {
      const steps = [note('a', 'a', { if: condition, retryPolicy: { maxAttempts: 3, initialDelayMs: 0 } })];
      const run = await host.run(steps, { input: { branch: 'dev' } });
      expect(run.status).toBe('failed');
      expect(run.error).toContain(condition.split(' ')[0]);
      expect(notes).toEqual([]);
    },
  );

  test("a step's output is its own, even where another has since written the key", async () => {
    await host.run([
      set('a', 'first', { outputKey: 'k' }),
      set('b', 'second', { outputKey: 'k', after: 'a' }),
      fail('c', { after: 'b', continueOnFail: true }),
      note('d', '{{$steps.a.output}} {{k}} {{$steps.c.error}} {{$run.status}}', {
        after: 'c',
        if: 'steps.a.output == "first"',
      }),
    ]);
    expect(notes).toEqual(['first second c broke running']);
  });

  test('a dry run goes past a condition that its samples cannot decide, and says so', async () => {
    const run = await host.run([set('a', {}), pass('b', { after: 'a', if: 'a.count > 1' })], { dryRun: true });
    expect(statuses(run).b).toBe('completed');
    expect(run.warnings).toEqual([expect.stringContaining('took the "if" of "b" as true')]);
  });
});

describe('ask', () => {
  const gate = { id: 'ok', ask: 'Go on?' };

  test('a rejection that no edge takes fails the step with who and why, and only a retry asks again', async () => {
    const steps = [{ ...gate, retryPolicy: { maxAttempts: 3 } }, note('deploy', 'deploy', { after: 'ok' })];
    const { id, steps: waiting } = await host.runUntilIdle(steps);
    expect(waiting[1].waitingFor).toMatchObject({ kind: 'answer', deadline: null });
    const run = await host.ws.submit(id, 'ok', rejected('too risky'), { actor: 'dana' });
    expect(run).toMatchObject({ status: 'failed', error: 'Step "ok" failed: dana decided "rejected": too risky' });

    await host.ws.retry(id);
    const again = stepOf(await host.idle(id), 'ok').waitingFor;
    const stale = host.ws.submit(id, 'ok', approved, { opening: waiting[1].waitingFor.opening });
    await expect(stale).rejects.toMatchObject({ code: 'conflict' });
    await host.ws.submit(id, 'ok', approved, { opening: again.opening });
    expect((await host.ws.wait(id)).status).toBe('completed');
    expect(notes).toEqual(['deploy']);
  });

  test('a plain edge means approved, wherever the gate stands in the list', async () => {
    const steps = [
      pass('a'),
      gate,
      note('deploy', 'deploy', { after: ['a', 'ok'] }),
      pass('tell', { after: 'ok', route: 'rejected' }),
    ];
    const { id } = await host.runUntilIdle(steps);
    await host.ws.submit(id, 'ok', rejected());
    expect(statuses(await host.ws.wait(id))).toMatchObject({ deploy: 'skipped', tell: 'completed' });
  });

  test('a form completes on any valid answer', async () => {
    const { id } = await host.runUntilIdle([{ ...gate, outputSchema: { type: 'object', required: ['name'] } }]);
    expect(await host.ws.submit(id, 'ok', { name: 'x' })).toMatchObject({
      status: 'completed',
      state: { ok: { name: 'x' } },
    });
  });
});

test('a fixed backoff and maxDelayMs bound the delay between attempts', async () => {
  const retryPolicy = { maxAttempts: 4, initialDelayMs: '1h', maxDelayMs: 1 };
  const run = await host.run({ defaults: { retryPolicy }, steps: [fail('a')] });
  expect(stepOf(run, 'a').attempts).toBe(4);
});
