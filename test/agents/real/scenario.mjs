// Plays the manual's example with Qwen Code, as written and in a review space, and prints what happened.
// Its test starts it in a network namespace that has loopback alone, with a HOME of its own.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createEngine } from '../../../dist/api/index.js';
import { startModel } from './model.mjs';

const repo = join(homedir(), 'app');
const git = (...args) => execFileSync('git', args, { cwd: repo, encoding: 'utf8' });
for (const folder of [repo, join(homedir(), '.qwen')]) mkdirSync(folder);
writeFileSync(join(homedir(), '.gitconfig'), '[user]\nname = Test\nemail = test@example.invalid\n');
writeFileSync(join(repo, 'greeting.txt'), 'Helo\n');
git('init', '--quiet', '--initial-branch=main');
git('add', '.');
git('commit', '--quiet', '--message=Greet');

const settings = {
  general: { enableAutoUpdate: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  security: { auth: { selectedType: 'openai' } },
};
writeFileSync(join(homedir(), '.qwen/settings.json'), JSON.stringify(settings));

const model = await startModel();
const qwen = fileURLToPath(new URL('node_modules/@qwen-code/qwen-code/cli.js', import.meta.url));
const env = { OPENAI_BASE_URL: model.url, OPENAI_MODEL: 'scripted', OPENAI_API_KEY: 'none' };
const harness = { type: 'acp', command: [process.execPath, qwen, '--acp'], env };
const agents = [{ id: 'qwen', roles: ['coder'], harness, price: { input: 1000, output: 10_000 } }];
const engine = await createEngine({ home: process.argv[2], agents });
await engine.putRepo({ id: 'app', path: repo });

async function play(mode) {
  const example = readFileSync(new URL('../../../docs/examples/agent-change.yaml', import.meta.url), 'utf8');
  await engine.putTemplate(example.replace('mode: chat', `mode: ${mode}`));
  const input = { repo: 'app', goal: 'Mend the greeting.', test_command: 'grep -q Hello greeting.txt' };
  const { id } = await engine.start('agent_change', { input });
  const paused = await engine.wait(id, { orSuspended: true });
  // The checkout is removed when the run completes.
  const file = readFileSync(join(paused.state.repo_local_path, 'greeting.txt'), 'utf8');
  if (paused.status === 'suspended') await engine.submit(id, 'approve', { decision: 'approved' });
  const run = await engine.wait(id);
  const log = (await engine.logs(id, { limit: 1000 })).items.map(({ text }) => text).join('');
  return { paused, run, log, file, commit: run.state.commit && git('show', '--format=%s', run.state.commit) };
}

const chat = await play('chat');
const review = await play('review');
await engine.close();
console.log(JSON.stringify({ chat, review, original: readFileSync(join(repo, 'greeting.txt'), 'utf8') }));
