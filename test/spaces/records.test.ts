import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { serveApi } from '../http/api.ts';
import { pass, useEngine } from '../support/index.ts';
import { freshRepo, git } from './repositories.ts';

const host = useEngine();
const inputs = [{ key: 'repo', type: 'repo', required: true }];

/** Starts a run that waits for the event, and gives a function that gives the event's data. */
async function listenFor(eventType: string) {
  const { id } = await host.runUntilIdle([
    { id: 'on', bodyKey: 'flow.waitForEvent', outputKey: 'data', extras: { eventType } },
  ]);
  return async () => (await host.ws.wait(id)).state.data;
}

test('a repo input adds its keys, to a run and to a child', async () => {
  const path = freshRepo();
  git(path, 'remote', 'add', 'origin', 'git@github.example:acme/web.git');
  await host.ws.putRepo({ id: 'app', path });
  const keys = {
    repo_id: 'app',
    repo_local_path: path,
    repo_full_name: 'acme/web',
    repo_owner: 'acme',
    repo_name: 'web',
  };
  const templateId = await host.save({ inputs, steps: [pass('a')] });
  const start = (input: Record<string, string>) => host.ws.start(templateId, { input });
  expect((await start({ repo: 'ACME/web', repo_local_path: '/etc' })).input).toEqual({ repo: 'ACME/web', ...keys });
  await expect(start({ repo: 'appp' })).rejects.toMatchObject({
    code: 'invalid-input',
    message: 'The input "repo" is wrong. There is no repository "appp". Did you mean "app"?',
  });

  const call = [{ id: 'call', bodyKey: 'flow.callPipeline', inputKeys: ['repo'], extras: { templateId } }];
  const parent = await host.run(call, { input: { repo: 'app' } });
  expect((await host.ws.listRuns({ parentPipelineRunId: parent.id })).items[0]?.input).toMatchObject(keys);
  expect((await host.run(call, { input: { repo: 'a\0' } })).error).toContain('There is no repository');
  expect((await host.run(call, { input: { repo: 'a sample' }, dryRun: true })).status).toBe('completed');
});

test('a trigger resolves a repo input too, and check knows its keys', async () => {
  const path = freshRepo();
  const steps = [{ id: 'show', script: 'echo {{repo_local_path}} {{repo_name}}', outputKey: 'shown' }];
  const template = { id: 'added', on: [{ event: 'Nightly', input: { repo: 'app' } }], inputs, steps };
  expect(await host.engine.check(template)).toMatchObject({ issues: [] });
  await host.save(template);
  expect((await host.ws.publish({ type: 'Nightly' })).runIds).toEqual([]);
  await host.ws.putRepo({ id: 'app', path });
  const [id] = (await host.ws.publish({ type: 'Nightly' })).runIds;
  expect((await host.ws.wait(id as string)).state.shown).toBe(`${path} app`);
});

test('a wrong repository is refused, and nothing is stored', async () => {
  const path = freshRepo();
  mkdirSync(join(path, 'src'));
  for (const [repo, message] of [
    [{ id: '../up', path }, 'id: Expected'],
    [{ id: 'app' }, 'either a path or a url'],
    [{ id: 'app', path: join(path, 'missing') }, 'There is no folder'],
    [{ id: 'app', path: join(path, 'src') }, 'not the top folder'],
    [{ id: 'app', url: join(path, 'missing') }, 'git clone failed'],
    [{ id: 'app', url: '--upload-pack=false' }, "'--upload-pack=false' does not exist"],
  ] as const) {
    await expect(host.ws.putRepo(repo)).rejects.toMatchObject({
      code: 'invalid-input',
      message: expect.stringContaining(message),
    });
  }
  expect((await host.ws.listRepos()).items).toEqual([]);
});

test('a step posts its content as it is, and a missing space is named', async () => {
  const { id } = await host.ws.createSpace({ name: 'Digest' });
  const received = await listenFor('MessageReceived');
  const post = [{ id: 'post', bodyKey: 'messaging.postSpace' }];
  const content = `{{not_a_key}} \0 \ud800 ${'long '.repeat(100)}`;
  await host.run(post, { input: { space_id: id, content: 'A rehearsal' }, dryRun: true });
  const run = await host.run(post, { input: { space_id: id, content } });
  const { items } = await host.ws.listMessages(id);
  expect(items).toMatchObject([{ content, isAgent: true, runId: run.id }]);
  expect(run.state).toEqual({ posted_space_id: id, posted_at: items[0]?.createdAt });
  expect(await received()).toMatchObject({ message_id: items[0]?.id, content_preview: content.slice(0, 200) });
  expect((await host.run(post, { input: { space_id: 'lobby', content } })).error).toContain('no space "lobby"');
});

test('repositories, spaces and messages over HTTP, with their events', async () => {
  const api = await serveApi(host);
  const [added, deleted] = [await listenFor('RepoAdded'), await listenFor('SpaceDeleted')];
  const path = freshRepo();
  const repo = { id: 'app', path, url: null, fullName: null, localPath: path };
  expect((await api.call('PUT', '/v1/repos/app', { body: { path } })).body).toEqual(repo);
  expect((await api.get('/v1/repos')).body).toEqual({ items: [repo], nextCursor: null });
  expect(await added()).toMatchObject({ repo_id: 'app', repo_local_path: path, repo_name: 'app' });

  const { id } = (await api.post('/v1/spaces', { name: 'Lobby' })).body;
  for (const content of ['one', 'two', 'three']) await api.post(`/v1/spaces/${id}/messages`, { content });
  const { nextCursor } = (await api.get(`/v1/spaces/${id}/messages?limit=2`)).body;
  expect((await api.get(`/v1/spaces/${id}/messages?cursor=${nextCursor}`)).body.items).toMatchObject([
    { content: 'three', sender: 'admin', isAgent: false },
  ]);
  expect((await api.post(`/v1/spaces/${id}/messages`, { content: 'x', conversationId: id })).status).toBe(404);
  expect((await api.call('GET', `/v1/spaces/${id}`, { headers: { 'X-Workspace': 'other' } })).status).toBe(404);
  for (const wrong of ['/v1/spaces/%00', '/v1/repos/%00']) expect((await api.get(wrong)).status).toBe(404);
  expect((await api.get('/v1/spaces?cursor=x')).status).toBe(422);

  for (const record of [`/v1/spaces/${id}`, '/v1/repos/app']) {
    expect((await api.call('DELETE', record)).status).toBe(204);
    expect((await api.get(record)).status).toBe(404);
  }
  expect(await deleted()).toMatchObject({ space_id: id });
});
