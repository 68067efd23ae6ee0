import { expect, test } from 'vitest';
import { gate, main, runId, useCli } from './cli.ts';

const cli = useCli();

/** util-linux's `script` gives the command a real terminal. The one of macOS cannot take its keys from a pipe. */
function onTerminal(args: string) {
  const command = `exec "$NODE" "$MAIN" ${args}`;
  const session = cli.launch('script', ['-qec', command, '/dev/null'], { NODE: process.execPath, MAIN: main });
  return { ...session, type: (keys: string) => session.child.stdin.write(keys) };
}

const onLinux = test.runIf(process.platform === 'linux');

onLinux("it asks at a gate and at a child's, until the answer fits", async () => {
  const child = cli.file('child', [gate('size', { outputKey: 'size', outputSchema: { type: 'integer' } })]);
  const parent = cli.file('parent', [
    gate('ship', { prompt: 'Ship it?' }),
    { id: 'call', after: 'ship', bodyKey: 'flow.callPipeline', extras: { templateId: 'child', resultKey: 'size' } },
  ]);
  const session = onTerminal(`run ${parent} --with ${child}`);
  await session.prints(/Ship it\?.*Approve\?/s);
  session.type('n\r');
  await session.prints(/Reason/);
  session.type('too late\r');
  await session.prints(/Answer as JSON/);
  session.type('"big"\r');
  await session.prints(/does not fit.*Answer as JSON/s);
  session.type('7\r');
  const { code, stdout } = await session.ended;
  expect(code).toBe(0);
  expect(stdout).toContain('{"decision":"rejected","reason":"too late"}');
  expect(stdout).toContain('subflow_result: 7');
});

onLinux('a question can be put off, interrupted, or answered from elsewhere', async () => {
  const first = onTerminal(`run ${cli.file('ask', [gate('ship')])}`);
  const id = await first.prints(runId);
  await first.prints(/Approve\?/);
  first.type('\r');
  expect((await first.ended).code).toBe(3);

  const second = onTerminal(`resume ${id}`);
  await second.prints(/Approve\?/);
  second.type('\x03');
  expect(await second.ended).toMatchObject({ code: 130, stdout: expect.stringContaining(`runchart resume ${id}`) });

  const third = onTerminal(`resume ${id}`);
  await third.prints(/Approve\?/);
  expect((await cli.run('approve', id, 'ship')).code).toBe(0);
  expect((await third.ended).code).toBe(0);
});

onLinux('it asks once in each item and round', async () => {
  const file = cli.file('loops', [
    { id: 'ship', each: ['eu', 'us'], ask: 'Ship to {{item}}?' },
    { id: 'sign', after: 'ship', repeat: { until: { step: 'sign', route: 'approved' } }, ask: 'Sign draft {{round}}?' },
  ]);
  const session = onTerminal(`run ${file}`);
  for (const [question, keys] of [
    [/ship\[0\] \(item "eu"\).*Ship to eu\?.*Approve\?/s, 'y\r'],
    [/Ship to us\?.*Approve\?/s, 'y\r'],
    [/Sign draft 1\?.*Approve\?/s, 'n\r'],
    [/Reason/, '\r'],
    [/Sign draft 2\?.*Approve\?/s, 'y\r'],
  ]) {
    await session.prints(question);
    session.type(keys);
  }
  expect(await session.ended).toMatchObject({ code: 0, stdout: expect.stringContaining('round 2 of 5') });
});
