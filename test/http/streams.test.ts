import { createApp, StepResult } from 'runchart';
import { expect, test } from 'vitest';
import { latch, logText, pass, step, until, useEngine, waitFor } from '../support/index.ts';
import { all, eventsOf, serveApi, token } from './api.ts';

const host = useEngine();

test('history streams live, ends with the run, and goes on from Last-Event-ID', async () => {
  const api = await serveApi(host);
  const chain = Array.from({ length: 60 }, (_, i) => pass(`s${i}`, { after: i === 0 ? 'go' : `s${i - 1}` }));
  const { id } = await host.runUntilIdle([waitFor('go'), ...chain]);
  const path = `/v1/runs/${id}/events`;
  const live = all(eventsOf(await api.stream(path)));
  await host.ws.send(id, { type: 'go' });

  const events = await live;
  const { items } = (await api.get(`${path}?limit=1000`)).body;
  expect(items.length).toBeGreaterThan(50);
  expect(events).toEqual(items.map((data) => ({ id: String(data.seq), data })));

  const after = (event) => api.stream(path, { headers: { 'Last-Event-ID': event.id } });
  expect(await all(eventsOf(await after(events[2])))).toEqual(events.slice(3));
  expect((await after(events.at(-1))).status).toBe(204);
});

test('a log streams while its step still runs', async () => {
  const api = await serveApi(host);
  const seen = latch();
  const id = await host.start([
    { id: 'other', script: 'echo noise' },
    step('talk', async ({ log }) => {
      log('first');
      await seen.promise;
      log('second');
      return StepResult.ok();
    }),
  ]);
  let text = '';
  for await (const { data } of eventsOf(await api.stream(`/v1/runs/${id}/logs?stepId=talk`))) {
    text += data.text;
    seen.open();
  }
  expect(text).toBe('first\nsecond\n');
  expect(text).toBe(await logText(host.ws, id, 'talk'));
});

test('a run streams until it ends', async () => {
  const api = await serveApi(host);
  const { id } = await host.runUntilIdle([waitFor('go')]);
  const events = eventsOf(await api.stream(`/v1/runs/${id}`));
  expect((await events.next()).value.data.status).toBe('suspended');
  await host.ws.send(id, { type: 'go' });
  expect((await all(events)).at(-1).data).toEqual(await host.ws.getRun(id));
});

test('a stream of an unknown run, or from a bad place, is refused with a status', async () => {
  const api = await serveApi(host);
  const { id } = await host.run([pass('a')]);
  expect((await api.stream('/v1/runs/nope/events')).status).toBe(404);
  expect((await api.stream(`/v1/runs/${id}/logs`, { headers: { 'Last-Event-ID': 'x' } })).status).toBe(422);
});

test('a reader that stalls is not read ahead for, and one that leaves is no longer watched for', async () => {
  const chain = Array.from({ length: 120 }, (_, i) => pass(`s${i}`, i === 0 ? {} : { after: `s${i - 1}` }));
  const { id } = await host.runUntilIdle([...chain, waitFor('go', { after: 's119' })]);
  const { ws, engine } = host;
  let entriesRead = 0;
  const watches = [];
  const observed = {
    getRun: (...args) => ws.getRun(...args),
    watch: (runId, options) => watches.push(options.signal) && ws.watch(runId, options),
    async history(...args) {
      const page = await ws.history(...args);
      entriesRead += page.items.length;
      return page;
    },
  };
  const app = createApp({ limits: engine.limits, logger: engine.logger, workspace: () => observed }, { token });
  const headers = { Authorization: `Bearer ${token}`, Accept: 'text/event-stream' };
  await app.request(`/v1/runs/${id}/events`, { method: 'HEAD', headers });
  const reader = (await app.request(`/v1/runs/${id}/events`, { headers })).body.getReader();
  await reader.read();
  await reader.read();

  await ws.send(id, { type: 'go' });
  expect((await ws.wait(id)).status).toBe('completed');
  expect(entriesRead).toBeLessThan(60);
  await reader.cancel();
  await until(() => watches[0].aborted);
  expect(watches).toHaveLength(1);
});
