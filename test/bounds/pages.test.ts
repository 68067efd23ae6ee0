import { StepResult } from 'runchart';
import { pageOf } from 'runchart/plugin';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ask, external } from '../agents/agents.ts';
import { all, eventsOf, serveApi } from '../http/api.ts';
import { pass, set, step, useEngine } from '../support/index.ts';

const host = useEngine();
/** Two of these fit on a page, and three do not. */
const text = 'x'.repeat(1.5 * 2 ** 20);

async function pagesOf(list) {
  const pages = [];
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const page = await list({ cursor });
    pages.push(page.items);
    cursor = page.nextCursor;
  }
  return pages;
}
const lengths = (pages) => pages.map((page) => page.length);

test('a page of runs ends at its size, holds at least one run, and leads to the rest', async () => {
  const template = await host.save([pass('a')]);
  const ids = [];
  for (const each of ['', text.repeat(3), text, text, text]) {
    ids.unshift((await host.ws.start(template, { input: { each, kind: 'large' } })).id);
  }
  for (const filter of [{}, { input: { kind: 'large' } }]) {
    const pages = await pagesOf((page) => host.ws.listRuns({ ...filter, ...page }));
    expect(lengths(pages)).toEqual([2, 1, 1, 1]);
    expect(pages.flat().map(({ id }) => id)).toEqual(ids);
    expect(pages[2][0].input.each.length).toBe(3 * text.length);
  }
});

test("a run's history and log are cut by size, and their readers still get all of them", async () => {
  const log = (ctx) => {
    ctx.log(text);
    return StepResult.ok();
  };
  const steps = ['a', 'b', 'c'].flatMap((id, index) => [
    set(id, text, { after: index ? `log${index - 1}` : undefined }),
    step(`log${index}`, log, { after: id }),
  ]);
  const { id } = await host.run(steps);
  const history = await pagesOf((page) => host.ws.history(id, page));
  expect(history.length).toBe(2);
  expect(history.flat().map(({ seq }) => seq)).toEqual(history.flat().map((_, index) => index + 1));
  expect(lengths(await pagesOf((page) => host.ws.logs(id, page)))).toEqual([2, 1]);

  const api = await serveApi(host);
  expect((await all(eventsOf(await api.stream(`/v1/runs/${id}/events`)))).length).toBe(history.flat().length);
  const past = await host.ws.getRun(id, { at: history.flat().length - 1 });
  expect(Object.keys(past.state)).toEqual(['a', 'b', 'c']);
});

test("so are templates, and a plugin's records", async () => {
  for (const id of ['a', 'b', 'c']) await host.save({ id, description: text, steps: [pass('a')] });
  for (let count = 0; count < 45; count++) await host.ws.createTicket({ title: 'a', body: text.slice(0, 100_000) });
  expect(lengths(await pagesOf((page) => host.ws.listTemplates({ ...page, builtIn: false })))).toEqual([2, 1]);
  expect(lengths(await pagesOf((page) => host.ws.listTickets(page)))).toEqual([41, 4]);
  const page = pageOf(
    [1, 2, 3].map((id) => ({ id, text })),
    50,
    ({ id }) => String(id),
  );
  expect([page.items.length, page.nextCursor]).toEqual([2, '2']);
});

test("the text of a log is read in batches, and keeps the order of the template's steps", async () => {
  const log = (ctx) => {
    for (const part of [1, 2]) ctx.log(`${ctx.stepId}${part} ${text}\n`);
    return StepResult.ok();
  };
  const { id } = await host.run([step('a', log, { after: 'b' }), step('b', log)]);
  const api = await serveApi(host);
  const whole = await (await api.stream(`/v1/runs/${id}/logs/text`)).text();
  expect(whole.match(/^[ab]\d(?= x)/gm)).toEqual(['a1', 'a2', 'b1', 'b2']);
});

test("a space's threads come in pages, oldest first", async () => {
  const space = await host.ws.createSpace({ name: 'busy' });
  const titles = ['one', 'two', 'three', 'four', 'five'];
  await host.ws.putAgent(external('person'));
  for (const conversationTitle of titles) {
    await host.runUntilIdle([ask('a', 'person', 'Hello', { extras: { spaceId: space.id, conversationTitle } })]);
  }
  const pages = await pagesOf((page) => host.ws.listConversations(space.id, { ...page, limit: 2 }));
  expect(lengths(pages)).toEqual([2, 2, 1]);
  expect(pages.flat().map(({ title }) => title)).toEqual(titles);
  expect((await host.ws.listConversations(space.id)).items).toEqual(pages.flat());
});

test('a meeting, which is read whole, refuses to grow past its limits', async () => {
  const { id } = await host.ws.createMeeting({ title: 'endless' });
  const segments = (from, count) =>
    Array.from({ length: count }, (_, at) => ({
      channel: 'me' as const,
      startMs: from + at,
      endMs: from + at + 1,
      text: text.slice(0, 20_000),
    }));
  await host.ws.addSegments(id, segments(0, 1));
  await expect(host.ws.addSegments(id, segments(1, 840))).rejects.toMatchObject({
    code: 'limit',
    message: "This would take the meeting's transcript over the limit of 16 MiB",
  });
  expect((await host.ws.getTranscript(id)).text.length).toBeLessThan(21_000);
});

test('the readers of a large run share one copy of it, and still see each change', async () => {
  const { id } = await host.runUntilIdle([{ id: 'gate', ask: 'Go on?' }], { input: { text: text.repeat(3) } });
  await host.restart();
  const parse = vi.spyOn(JSON, 'parse');
  onTestFinished(() => parse.mockRestore());
  const followers = Array.from({ length: 12 }, () => host.ws.watch(id)[Symbol.asyncIterator]());
  await followers[0].next();
  for (const follower of followers.slice(1)) expect((await follower.next()).value.status).toBe('suspended');
  expect(parse.mock.calls.filter(([json]) => json.length > text.length).length).toBe(1);

  await host.ws.submit(id, 'gate', { decision: 'approved' });
  await host.ws.wait(id);
  expect((await host.ws.getRun(id)).status).toBe('completed');
  await expect(host.engine.workspace('other').getRun(id)).rejects.toMatchObject({ code: 'not-found' });
  for (const follower of followers) await follower.return();
});
