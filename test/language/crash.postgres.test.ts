// Runs a release and a coding agent's loop for real, and kills the engine's process in the middle of each.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { shell } from '../agents/agents.ts';
import { isAlive } from '../bodies/processes.ts';
import { fixTemplate, releaseTemplate } from '../check/whole-templates.ts';
import { freshRepo, git } from '../spaces/repositories.ts';
import { freshFolder, freshStore, until } from '../support/index.ts';
import { nodesOn } from '../support/nodes.ts';
import { approved, rejected } from './notes.ts';

/** Makes a repository and an engine. The script `note` writes down its arguments, and waits while they are in `holds`. */
async function openProject(template, { scripts, files, holds, agents = (_note) => [] }) {
  const folder = freshFolder();
  const [note, log] = [join(folder, 'note'), join(folder, 'log')];
  const wait = `while [ -e "${folder}/hold $*" ]; do echo $$ >${folder}/pid; sleep 0.05; done`;
  writeFileSync(note, `#!/bin/sh\necho "$*" >>${log}\n${wait}\n`, { mode: 0o755 });
  for (const name of ['log', ...holds.map((text) => `hold ${text}`)]) writeFileSync(join(folder, name), '');
  const notes = () => readFileSync(log, 'utf8').split('\n').slice(0, -1);

  const origin = freshRepo();
  const all = {
    'package.json': JSON.stringify({ name: 'app', scripts }),
    'package-lock.json': JSON.stringify({ name: 'app', lockfileVersion: 3, packages: { '': { name: 'app' } } }),
    '.npmrc': 'offline=true\naudit=false\nfund=false\nupdate-notifier=false\n',
    ...files,
  };
  for (const [name, text] of Object.entries<string>(all)) {
    writeFileSync(join(origin, name), text.replaceAll('NOTE', note), { mode: 0o755 });
  }
  git(origin, 'add', '--all');
  git(origin, 'commit', '-m', 'Add the scripts');

  const nodes = nodesOn({ ...(await freshStore()), leaseMs: 3000, agents: agents(note) });
  let node = await nodes.start('first');
  await node.engine.putRepo({ id: 'app', url: origin });
  await node.engine.putTemplate(template);
  const stepOf = async (runId, stepId) => (await node.engine.getRun(runId)).steps.find(({ id }) => id === stepId);
  return {
    origin,
    notes,
    stepOf,
    engine: () => node.engine,
    async killAt(text) {
      let pid = 0;
      await until(() => notes().includes(text));
      await until(() => {
        pid = Number(readFileSync(join(folder, 'pid'), { encoding: 'utf8', flag: 'a+' }));
        return pid > 0 && isAlive(pid);
      });
      await node.kill();
      await until(() => !isAlive(pid));
      rmSync(join(folder, `hold ${text}`));
      node = await nodes.start(text);
    },
    async answer(runId, stepId, output) {
      await until(async () => (await node.engine.getRun(runId)).status === 'suspended');
      await node.engine.submit(runId, stepId, output);
    },
  };
}

test('a release that is killed in an item and in a handler deploys once, rolls back, and ends failed', async () => {
  vi.stubEnv('DEPLOY_KEY', 'key');
  const project = await openProject(releaseTemplate, {
    scripts: { 'test:unit': 'NOTE unit', 'test:api': 'NOTE api', 'test:browser': 'NOTE browser' },
    files: {
      'deploy.sh': 'NOTE deploy',
      'smoke.sh': 'NOTE smoke; exit 1',
      'rollback.sh': 'NOTE rollback',
      'report.sh': 'NOTE report "$1"',
    },
    holds: ['api', 'rollback'],
  });
  const input = { branch: 'refs/heads/main', sha: git(project.origin, 'rev-parse', 'HEAD') };
  const { id } = await project.engine().start('release', { input });
  await until(async () => (await project.stepOf(id, 'test')).block.completed === 2);
  await project.killAt('api');
  await project.answer(id, 'approve', approved);
  await project.killAt('rollback');

  const run = await project.engine().wait(id);
  expect(run).toMatchObject({ status: 'failed', error: expect.stringMatching(/^Step "smoke" failed/) });
  expect(project.notes().slice(0, 3).toSorted()).toEqual(['api', 'browser', 'unit']);
  expect(project.notes().slice(3)).toEqual(['api', 'deploy', 'smoke', 'rollback', 'rollback', 'report failed']);
});

test('a fix that is killed in a round pushes exactly what was tested and approved', async () => {
  vi.stubEnv('GITHUB_TOKEN', 'not-a-token');
  for (const role of ['AUTHOR', 'COMMITTER']) {
    vi.stubEnv(`GIT_${role}_NAME`, 'Test');
    vi.stubEnv(`GIT_${role}_EMAIL`, 'test@example.com');
  }
  // The agent's change depends on what its prompt says of the round before.
  const change = (note) => `
    case "$(cat)" in *"Polish it"*) text=polished;; *"is a draft"*) text=working;; *) text=draft;; esac
    ${note} change $text; echo $text >file.txt; echo Done`;
  const project = await openProject(fixTemplate, {
    scripts: { test: './test.sh' },
    files: { 'test.sh': 'NOTE test $(cat file.txt); if grep -q draft file.txt; then echo It is a draft; exit 1; fi' },
    holds: ['change working'],
    agents: (note) => [shell('coder', change(note), { roles: ['coder'] })],
  });
  const { id } = await project.engine().start('fix', { input: { task: 'Mend the file' } });
  await project.killAt('change working');
  for (const answer of [rejected('Polish it'), approved]) {
    await until(async () => (await project.stepOf(id, 'review')).status === 'suspended');
    await project.answer(id, 'review', answer);
  }

  expect(await project.engine().wait(id)).toMatchObject({ status: 'completed', error: null });
  const rounds = 'change draft,test draft,change working,change working,test working,change polished,test polished';
  expect(project.notes()).toEqual(rounds.split(','));
  expect(git(project.origin, 'show', `fix-${id}:file.txt`)).toBe('polished');
  expect(git(project.origin, 'log', '-1', '--format=%s', `fix-${id}`)).toBe('Mend the file');
});
