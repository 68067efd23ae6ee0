import { expect, test } from 'vitest';
import { eventsOf } from '../http/api.ts';
import { gate, useCli } from './cli.ts';

const cli = useCli();

test('run --inspect serves the run behind its address, live, and a fork goes through the same process', async () => {
  const file = cli.file('<ship>', [
    gate('ask'),
    { id: 'say', after: 'ask', script: 'echo {{word}}', outputKey: 'said' },
  ]);
  const running = cli.start(['run', file, '--inspect', '-i', 'word=one']);
  const url = await running.prints(/Still serving (\S+)/);
  const page = await fetch(url);
  const text = await page.text();
  const id = text.match(/id="run">(.*?)</)[1];
  expect([text, page.headers.get('Referrer-Policy')]).toEqual([expect.stringContaining('&lt;ship&gt;'), 'no-referrer']);
  expect(await (await fetch(`${url}page.js`)).text()).toContain('@statelyai.connected');
  for (const path of ['/', '/wrong/', '/wrong/transitions']) expect((await fetch(new URL(path, url))).status).toBe(404);

  const inspecting = cli.start(['inspect', id]);
  const stream = await fetch(`${await inspecting.prints(/http\S+/)}transitions`);
  const [streamed] = await Promise.all([stream.text(), cli.run('approve', id, 'ask')]);
  const transitions = [];
  for await (const { data } of eventsOf(new Response(streamed.split('event: end')[0]))) transitions.push(data);
  expect(transitions[0].machine.states).toHaveProperty('running');
  expect(transitions.at(-1).snapshot).toMatchObject({ value: 'completed', context: { state: { said: 'one' } } });

  const fork = await cli.json('fork', id, '--from', 'say', '--state', '{"word": "two"}');
  expect([fork.code, fork.value.state.said]).toEqual([0, 'two']);

  inspecting.child.kill('SIGINT');
  expect((await inspecting.ended).code).toBe(0);
  running.child.kill('SIGINT');
  expect((await running.ended).code).toBe(3);
});
