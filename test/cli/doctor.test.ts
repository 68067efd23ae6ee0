import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useCli } from './cli.ts';

const cli = useCli();

test('doctor names what each agent lacks, and what an unconfined one inherits', async () => {
  const sessionAgent = [process.execPath, join(import.meta.dirname, '../agents/session-agent.mjs')];
  const agents = [
    { id: 'good', harness: { type: 'acp', command: sessionAgent, sandbox: true } },
    {
      id: 'keyless',
      harness: { type: 'command', command: ['sh', 'agent.sh', 'absent.sh'], secrets: ['NO_SUCH_KEY'], sandbox: true },
    },
    { id: 'missing', harness: { type: 'acp', command: ['no-such-agent'] } },
  ];
  writeFileSync(join(cli.cwd, 'runchart.yaml'), JSON.stringify({ agents }));
  cli.touch('agent.sh');
  const { code, stdout } = await cli.run('doctor');
  expect(code).toBe(1);
  expect(stdout).toMatch(/✓ Database: .*\n✓ Git: git version.*\n. Sandbox: /);
  expect(stdout).toMatch(/✓ Agent "good": .* opens a session/);
  expect(stdout).toMatch(/✗ Agent "keyless": needs the secret NO_SUCH_KEY/);
  expect(stdout.match(/! Agent .*/g)).toEqual([
    expect.stringMatching(/"keyless": the argument agent.sh .*\/agent.sh$/),
  ]);
  expect(stdout).toMatch(/✗ Agent "missing": .*Install it/);
  expect(stdout).toMatch(/! Credentials: .*GITHUB_TOKEN and DATABASE_URL.*: missing\./);
});
