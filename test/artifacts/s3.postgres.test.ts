import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { StepResult } from 'runchart';
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { freshFolder, logText, pass, step, until, useEngine } from '../support/index.ts';
import { reader, sha256, stored } from './files.ts';
import { findWeed, s3Environment, startRelay, startSeaweed } from './seaweed.js';

describe.skipIf(!findWeed())('artifacts on S3', () => {
  const host = useEngine();
  const big = randomBytes(3 * 2 ** 20);
  const build = { id: 'build', run: 'echo one >a; touch empty', artifacts: ['*'] };
  let seaweed: Awaited<ReturnType<typeof startSeaweed>>;
  let relay: Awaited<ReturnType<typeof startRelay>>;
  let options: object;

  beforeAll(async () => {
    for (const [name, value] of Object.entries(s3Environment)) vi.stubEnv(name, value);
    seaweed = await startSeaweed();
    relay = await startRelay(seaweed.options.endpoint);
    options = { concurrency: 1, artifacts: { ...seaweed.options, endpoint: relay.endpoint } };
  });
  beforeEach(async () => {
    for (const [name, value] of Object.entries(s3Environment)) vi.stubEnv(name, value);
    relay.budget = Number.POSITIVE_INFINITY;
    await host.restart(options);
  });
  afterAll(async () => {
    relay?.stop();
    await seaweed?.stop();
  });

  const waitsForS3 = (id, stepId) =>
    until(async () => (await logText(host.ws, id, stepId)).includes('is not available'));

  test('files go through the bucket, and leave it with their run even if it is down then', async () => {
    const run = await host.run([build, reader('use', ['build'], { after: 'build' })]);
    expect([run.state.use, await stored(host.ws, run.id)]).toEqual(['a:one', ['build a=one', 'build empty=']]);
    expect(existsSync(join(host.engine.home, 'artifacts'))).toBe(false);

    relay.budget = 0;
    await expect(stored(host.ws, run.id)).rejects.toMatchObject({ code: 'storage-unavailable' });
    await host.ws.deleteRun(run.id);
    expect(await seaweed.keys()).toHaveLength(2);
    relay.budget = Number.POSITIVE_INFINITY;
    await host.restart(options);
    await until(async () => (await seaweed.keys()).length === 0);
  });

  test('a transfer that breaks halfway waits and says why, the body runs once, and other runs go on', async () => {
    const cwd = freshFolder();
    const write = vi.fn((ctx) => {
      writeFileSync(join(ctx.workDir(), 'big'), big);
      return StepResult.ok();
    });
    relay.budget = 2 ** 20;
    const id = await host.start([
      step('build', write, { artifacts: ['big'] }),
      { id: 'pause', after: 'build', ask: 'Go on?' },
      pass('use', { after: 'pause', cwd, restore: ['build'] }),
    ]);
    await waitsForS3(id, 'build');
    expect((await host.run([pass('other')])).status).toBe('completed');
    expect(await stored(host.ws, id)).toEqual([]);
    relay.budget = Number.POSITIVE_INFINITY;
    await host.idle(id);

    relay.budget = 2 ** 20;
    await host.ws.submit(id, 'pause', { decision: 'approved' });
    await waitsForS3(id, 'use');
    relay.budget = Number.POSITIVE_INFINITY;
    const run = await host.ws.wait(id);
    expect([run.status, write.mock.calls.length, sha256(readFileSync(join(cwd, 'big')))]).toEqual([
      'completed',
      1,
      sha256(big),
    ]);
    expect(run.warnings[0]).toContain('s3://builds/runchart is not available');
  });

  test('an upload that is interrupted does not count, and a cancel gives its slot back', async () => {
    let calls = 0;
    const write = (ctx) => {
      writeFileSync(join(ctx.workDir(), 'a'), `${++calls}`);
      return StepResult.ok();
    };
    relay.budget = 0;
    const id = await host.start([step('build', write, { artifacts: ['a'] })]);
    await waitsForS3(id, 'build');
    const cancelled = await host.start([build]);
    await waitsForS3(cancelled, 'build');
    await host.ws.cancel(cancelled);
    expect((await host.run([pass('other')])).status).toBe('completed');
    await host.restart(options, () => {
      relay.budget = Number.POSITIVE_INFINITY;
    });
    await host.ws.wait(id);
    expect([await stored(host.ws, id), await stored(host.ws, cancelled)]).toEqual([['build a=2'], []]);
  });

  test('wrong credentials fail the step with the reason, and it is not attempted again', async () => {
    vi.stubEnv('AWS_SECRET_ACCESS_KEY', 'another-test-key');
    const run = await host.run([{ ...build, retryPolicy: { maxAttempts: 3, initialDelayMs: 0 } }]);
    expect([run.error, run.steps[1].attempts]).toEqual([expect.stringContaining('SignatureDoesNotMatch'), 1]);
  });

  test('what was stored in the folder is still read after a move to S3', async () => {
    await host.restart({});
    const { id } = await host.run([build]);
    await host.restart(options);
    expect(await stored(host.ws, id)).toEqual(['build a=one', 'build empty=']);
  });
});
