// The database is on another disk here, so only the engine's own files run out of room.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { main } from '../cli/cli.ts';
import { freshFolder, freshStore, openEngine, start, stepOf, until } from '../support/index.ts';
import { canMountSmallDisk, mountSmallDisk } from '../support/small-disk.ts';

async function smallDisk() {
  const disk = await mountSmallDisk(8);
  onTestFinished(() => disk.unmount());
  return disk;
}

const untilWarning = (engine, id: string, pattern: RegExp) =>
  until(async () => pattern.test(JSON.stringify((await engine.getRun(id)).warnings)));

describe.skipIf(!canMountSmallDisk())('on a full disk', () => {
  test('artifacts wait for room, and their step is not executed again', async () => {
    const disk = await smallDisk();
    const engine = await openEngine({ ...(await freshStore()), home: disk.makeHome() });
    const cwd = freshFolder();
    disk.fill();
    const steps = [{ id: 'a', run: 'echo once >>calls; head -c 100000 /dev/zero >zeros', artifacts: ['zeros'] }];
    const id = await start(engine, { cwd, steps });
    await untilWarning(engine, id, /no space for 100000 bytes/);
    disk.free();
    expect((await engine.wait(id)).status).toBe('completed');
    expect(readFileSync(join(cwd, 'calls'), 'utf8')).toBe('once\n');
  });

  test('a step whose scratch file does not fit waits without a slot, and loses no attempt', async () => {
    const disk = await smallDisk();
    const engine = await openEngine({ ...(await freshStore()), concurrency: 1 });
    vi.stubEnv('TMPDIR', disk.path);
    onTestFinished(() => void vi.unstubAllEnvs());
    disk.fill();
    const id = await start(engine, [{ id: 'a', run: '#!/bin/cat\ndone', outputKey: 'said' }]);
    await untilWarning(engine, id, /wait for space/);
    expect((await engine.wait(await start(engine, [{ id: 'a', run: 'true' }]))).status).toBe('completed');
    disk.free();
    const run = await engine.wait(id);
    expect([run.error, run.state.said, stepOf(run, 'a').attempts]).toEqual([null, '#!/bin/cat\ndone', 1]);
  });

  test("a script's own write fails its step with the cause", async () => {
    const disk = await smallDisk();
    const engine = await openEngine({ ...(await freshStore()), home: disk.makeHome() });
    const id = await start(engine, [{ id: 'a', run: `cat /dev/zero >${disk.path}/zeros` }]);
    expect(await engine.wait(id)).toMatchObject({ status: 'failed', error: expect.stringContaining('No space left') });
  });

  test('a server starts although it can write neither its home nor its log, and logs again once it can', async () => {
    const disk = await smallDisk();
    const { databaseUrl } = await freshStore();
    const env = { PATH: process.env.PATH, RUNCHART_HOME: disk.makeHome(), RUNCHART_DATABASE_URL: databaseUrl };
    const logFile = join(disk.path, 'log');
    writeFileSync(join(env.RUNCHART_HOME, 'admin-token'), 'a-token-from-an-earlier-start\n');
    const log = openSync(logFile, 'a');
    disk.fill();
    const args = [main, '--json', 'serve', '--port', '0'];
    const child = spawn(process.execPath, args, { cwd: freshFolder(), env, stdio: ['ignore', 'pipe', log] });
    closeSync(log);
    onTestFinished(() => void child.kill('SIGKILL'));
    const exited = once(child, 'exit');
    const [line] = await Promise.race([once(child.stdout, 'data'), exited]);
    expect((await fetch(`${JSON.parse(line).url}/healthz`)).status).toBe(200);
    disk.free();
    child.kill('SIGTERM');
    await exited;
    expect(readFileSync(logFile, 'utf8')).toContain('Closing');
  });
});
