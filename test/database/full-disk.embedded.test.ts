import { randomBytes } from 'node:crypto';
import { cpSync, readdirSync } from 'node:fs';
import { createApp, StepResult } from 'runchart';
import { describe, expect, onTestFinished, test } from 'vitest';
import { internalsOf } from '../../api/operations/methods.ts';
import { freshStore, latch, openEngine, pass, save, start, step, until } from '../support/index.ts';
import { canMountSmallDisk, mountSmallDisk } from '../support/small-disk.ts';

async function engineOnSmallDisk() {
  const disk = await mountSmallDisk(160);
  onTestFinished(() => disk.unmount());
  const home = disk.makeHome();
  cpSync((await freshStore()).home, home, { recursive: true });
  const engine = await openEngine({ home });
  const { database } = internalsOf(engine);
  /** PostgreSQL cannot go on when it has no room for the next file of its write-ahead log. */
  async function crash() {
    const message = "select pg_logical_emit_message(true, 'filler', repeat('x', 20000000))::text";
    await until(() =>
      database.prepared(message, []).then(
        () => false,
        (error) => /has stopped.*No space left/.test(error.message),
      ),
    );
  }
  return { disk, home, engine, crash };
}

const namesDisk = { code: 'database-unavailable', message: expect.stringMatching(/space/) };

describe.skipIf(!canMountSmallDisk())('on a full disk', () => {
  test('the engine refuses with the cause, and carries on by itself with every run once there is room', async () => {
    const { disk, engine, crash } = await engineOnSmallDisk();
    const isHealthy = async () => (await createApp(engine, { token: 'token' }).request('/healthz')).ok;
    const [began, mayEnd] = [latch(), latch()];
    const held = step('a', async () => {
      began.open();
      await mayEnd.promise;
      return StepResult.ok();
    });
    const acknowledged = [await start(engine, [held, pass('b', { after: 'a' })])];
    const quick = await save(engine, [pass('a')]);
    await began.promise;

    disk.fill(500_000);
    const startLarge = () => engine.start(quick, { input: { noise: randomBytes(100_000).toString('base64') } });
    const refusal = await until(() =>
      startLarge().then(
        ({ id }) => void acknowledged.push(id),
        (error) => error,
      ),
    );
    expect(refusal).toMatchObject(namesDisk);
    await crash();
    mayEnd.open();
    await expect(startLarge()).rejects.toMatchObject(namesDisk);
    expect(await isHealthy()).toBe(false);

    disk.free();
    await until(isHealthy);
    for (const id of acknowledged) expect((await engine.wait(id)).status).toBe('completed');
  });

  test('a first start names the space that it needs, and takes none', async () => {
    const disk = await mountSmallDisk(20);
    onTestFinished(() => disk.unmount());
    const home = disk.makeHome();
    await expect(openEngine({ home })).rejects.toThrow('48 MiB of free space');
    expect(readdirSync(home)).toEqual(['lock']);
  });

  test('it closes, refuses to open with the cause, and opens whole once there is room', async () => {
    const { disk, home, engine, crash } = await engineOnSmallDisk();
    const { id } = await engine.wait(await start(engine, [pass('a')]));
    disk.fill();
    await crash();
    await engine.close();
    await expect(openEngine({ home })).rejects.toMatchObject(namesDisk);
    expect(process.exitCode ?? 0).toBe(0);

    disk.free();
    expect((await (await openEngine({ home })).getRun(id)).status).toBe('completed');
  });
});
