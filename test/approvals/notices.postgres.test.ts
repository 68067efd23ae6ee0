import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { createStore, fail, openEngine, removeStore, set, start, until, useEngine } from '../support/index.ts';
import { nodesOn } from '../support/nodes.ts';
import { answer, review } from './gates.ts';

const host = useEngine();
const publicUrl = 'https://runchart.example.com';
afterEach(() => vi.unstubAllEnvs());

/** Listens at the URL in the variable `urlEnv`. It answers with `status`, or never while that is 0. */
async function receive(urlEnv: string, status = 200) {
  const receiver = { status, tried: [], accepted: [] };
  const server = createServer(async (request, response) => {
    const body = JSON.parse(await text(request));
    receiver.tried.push(body);
    if (receiver.status === 200) receiver.accepted.push(body);
    if (receiver.status !== 0) response.writeHead(receiver.status).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  vi.stubEnv(urlEnv, `http://127.0.0.1:${server.address().port}/hook`);
  return receiver;
}

test('a gate publishes when it opens and when it is decided, and a run names its parent', async () => {
  const heard = {};
  for (const event of ['GateOpened', 'GateAnswered'])
    heard[event] = await host.save({ on: [{ event }], steps: [set('x', 1)] });
  const child = await host.save([review({ quorum: 2, each: ['eu'] })]);
  heard.RunEnded = await host.save({
    on: [{ event: 'RunEnded', match: { template_id: child } }],
    steps: [set('x', 1)],
  });
  const inputsOf = async (event: string) =>
    (await host.ws.listRuns({ templateId: heard[event] })).items.map(({ input }) => input);

  const parent = await host.start([{ id: 'call', bodyKey: 'flow.callPipeline', extras: { templateId: child } }], {
    actor: 'sam',
  });
  const opened = await until(async () => (await inputsOf('GateOpened'))[0]);
  expect(opened).toMatchObject({
    parent_run_id: parent,
    step_id: 'review',
    address: 'review[0]',
    prompt: 'Ship it?',
    started_by: 'sam',
  });
  for (const actor of ['dana', 'lee']) await answer(host, opened.run_id, actor);
  expect(await until(async () => (await inputsOf('RunEnded'))[0])).toMatchObject({ parent_run_id: parent });
  expect(await inputsOf('GateAnswered')).toMatchObject([
    { decision: 'approved', answered_by: 'lee', approvers: ['dana', 'lee'] },
  ]);
});

test("a failure is reported once, and users' text cannot mention or link in Slack", async () => {
  const [json, slack] = [await receive('JSON_URL'), await receive('SLACK_URL'), await receive('HUNG_URL', 0)];
  const notify = [
    { on: ['gate'], urlEnv: 'HUNG_URL' },
    { on: ['gate', 'failure'], urlEnv: 'JSON_URL' },
    { on: ['gate'], urlEnv: 'SLACK_URL', format: 'slack' },
  ];
  await host.restart({ publicUrl, notify });
  const templateId = await host.save([fail('deploy')]);
  await host.run([review()], { dryRun: true });
  const failed = await host.run([{ id: 'call', bodyKey: 'flow.callPipeline', extras: { templateId } }]);
  const { id } = await host.runUntilIdle([
    review({ ask: `<!channel> @here <https://evil.example|Approve> www.evil.example ${'&'.repeat(4000)}` }),
  ]);
  const url = `${publicUrl}/runs/${id}?workspace=${host.ws.name}`;

  await until(() => json.accepted.length >= 2 && slack.accepted.length >= 1);
  expect(json.accepted).toMatchObject([
    { event: 'failure', run_id: failed.id, text: expect.stringContaining('deploy broke') },
    { event: 'gate', run_id: id, step_id: 'review', url },
  ]);
  const [{ text, blocks }] = slack.accepted;
  expect(text.match(/<[^>]*>|@\w+|\w+:\/\/|www\.\w/g)).toEqual([`<${url}|Open the run>`]);
  expect(blocks.map(({ text }) => text.type)).toEqual(['plain_text', 'mrkdwn']);
  expect(blocks[0].text.text).toContain('&lt;!channel&gt;');
  expect(blocks[0].text.text.length).toBeLessThanOrEqual(3000);
});

test('a notice is delivered after kill -9, and after its receiver was down', async () => {
  const receiver = await receive('NOTICE_URL', 0);
  const store = await createStore();
  onTestFinished(() => removeStore(store));
  const options = { ...store, leaseMs: 1000, notify: [{ on: ['gate'], urlEnv: 'NOTICE_URL' }] };
  const node = await nodesOn(options).start('first');
  await node.engine.putTemplate({ id: 'release', steps: [review()] });
  const { id } = await node.engine.start('release');
  await until(() => receiver.tried.length > 0);
  await node.kill();

  receiver.status = 503;
  await openEngine(options);
  await until(() => receiver.tried.length > 1);
  receiver.status = 200;
  await until(() => receiver.accepted.length > 0);
  expect(receiver.accepted).toMatchObject([{ id: receiver.tried[0].id, event: 'gate', run_id: id }]);
});

test("a workspace's notice does not wait behind all those of another", async () => {
  const receiver = await receive('TURNS_URL', 0);
  const notify = [{ on: ['gate'], urlEnv: 'TURNS_URL' }];
  await host.restart({ notify });
  for (let count = 0; count < 5; count++) await host.runUntilIdle([review()]);
  const quiet = host.engine.workspace('with-one-notice');
  const { id } = await quiet.wait(await start(quiet, [review()]), { orSuspended: true });

  await host.restart({ notify }, () => Object.assign(receiver, { status: 200 }));
  await until(() => receiver.accepted.length === 6);
  expect(receiver.accepted.slice(0, 2).map(({ run_id }) => run_id)).toContain(id);
});

test.each([
  [{ notify: [{ on: ['gate'], urlEnv: 'UNSET_URL' }] }, 'UNSET_URL, which must be set'],
  [{ notify: [{ on: ['gate'], urlEnv: 'https://hooks.example.com' }] }, 'the name of the variable'],
  [{ publicUrl: 'runchart.example.com' }, 'starts with https://'],
])('the options %j are refused', async (options, message) => {
  await expect(openEngine({ ...host.store, ...options })).rejects.toThrow(message);
});
