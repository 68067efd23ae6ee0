import type { Locator } from 'playwright-core';
import { describe, expect, test } from 'vitest';
import { serveApi, token } from '../http/api.ts';
import { openEngine, until, useEngine } from '../support/index.ts';
import { barriersOn, button, link, phone, runIdOf, useBrowser } from './browser.ts';
import { findChromium } from './chromium.ts';
import { dropReplies, holdRequests, networkErrors } from './network.ts';

/** Waits until a button takes clicks, and gives its centre. */
async function centreOf(target: Locator): Promise<[number, number]> {
  await target.click({ trial: true });
  const { x, y, width, height } = await target.boundingBox();
  return [x + width / 2, y + height / 2];
}

describe.skipIf(!findChromium())('one click in the console', () => {
  const host = useEngine();
  const visit = useBrowser();
  const open = async (path: string, { secret = token, node = host, ...options } = {}) =>
    visit(`${(await serveApi(node)).url}/${path}?workspace=${host.ws.name}#token=${secret}`, {
      expectedErrors: networkErrors,
      ...options,
    });
  const countOf = async (id: string, type: string) =>
    (await host.ws.history(id)).items.filter((entry) => entry.type === type).length;
  const runs = async () => (await host.ws.listRuns()).items;
  const personNamed = async (name: string) => (await host.ws.createToken({ name, scopes: ['read', 'approve'] })).token;

  test('a tap does not reach a gate that has only just appeared under the finger', async () => {
    const { id } = await host.runUntilIdle([
      { id: 'one', ask: 'Go on?' },
      { id: 'two', after: 'one', ask: 'Go on?' },
      { id: 'six', after: 'two', ask: 'Go on?' },
    ]);
    const page = await open(`runs/${id}`, phone);
    const approve = (name: string) => page.getByRole('form', { name }).getByRole('button', { name: 'Approve' });
    const spot = await centreOf(approve('one'));
    // The page's timers stand still, so that the taps come in quick succession however slow the machine is.
    await page.clock.install();
    await page.clock.pauseAt(Date.now() + 60_000);
    const appearing = (name: string) =>
      until(async () => {
        await page.clock.runFor(10);
        return approve(name).isVisible();
      });
    await page.touchscreen.tap(...spot);
    await appearing('two');
    await page.touchscreen.tap(...spot);

    // Here the gate is replaced because someone else has answered, long after this user's last tap.
    await page.clock.runFor(2000);
    await host.ws.submit(id, 'two', { decision: 'approved' }, { actor: 'lee' });
    await appearing('six');
    const { x, y, width, height } = await approve('six').boundingBox();
    await page.touchscreen.tap(x + width / 2, y + height / 2);
    await page.clock.resume();
    await button(page, 'Reject').tap();
    expect(await host.ws.wait(id)).toMatchObject({ status: 'failed', error: expect.stringContaining('"rejected"') });
  });

  test('a click does not reach what has taken the place of its target, and Back withdraws a question', async () => {
    const tags = { type: 'array', items: { type: 'string' }, default: ['a', 'b', 'c'] };
    const outputSchema = { properties: { decision: { enum: ['approved', 'rejected'] }, tags } };
    const { id } = await host.runUntilIdle([{ id: 'ship', ask: 'Pay \u202e001?', outputSchema }]);
    const page = await open('inbox');
    await page.getByText('Pay \\u202e001?').waitFor();
    await page.locator('.run-link').click();
    await button(page, 'Cancel').click();
    await page.getByRole('dialog').waitFor();
    await page.goBack();
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    await page.goForward();

    const cancel = await centreOf(button(page, 'Cancel'));
    const remove = await centreOf(button(page, 'Remove Tags 1'));
    await page.clock.install();
    await page.clock.pauseAt(Date.now() + 60_000);
    await page.mouse.dblclick(...remove);
    expect(await page.locator('.form-item').count()).toBe(2);
    await page.clock.runFor(2000);

    await host.ws.submit(id, 'ship', { decision: 'rejected' });
    await until(async () => {
      await page.clock.runFor(10);
      return button(page, 'Retry').isVisible();
    });
    await page.mouse.click(...cancel);
    await page.clock.resume();
    await button(page, 'Retry').click({ trial: true });
    expect(await countOf(id, 'run.retried')).toBe(0);
  });

  test('an answer whose reply comes just as its gate leaves the screen is sent once, and is said to have counted', async () => {
    const { id } = await host.runUntilIdle([{ id: 'ship', ask: 'Ship it?' }]);
    const page = await open(`runs/${id}`);
    // The reply is handed over between the render that removes the gate and that render's effects.
    await page.evaluate(() => {
      const { fetch } = window;
      const gone = new Promise<void>((resolve) => {
        new MutationObserver(() => window.answersSent > 0 && !document.querySelector('.gate') && resolve()).observe(
          document,
          {
            childList: true,
            subtree: true,
          },
        );
      });
      window.answersSent = 0;
      window.fetch = async (url, init) => {
        if (init?.method !== 'POST' || ++window.answersSent > 1) return fetch(url, init);
        void fetch(url, init);
        await gone;
        return { ok: true, status: 200, json: async () => ({ steps: [] }) };
      };
    });
    await button(page, 'Approve').click();
    await page.getByText('Answered ship: approved').waitFor();
    expect(await page.evaluate('answersSent')).toBe(1);
  });

  test('of two people on two nodes, the one whose answer came late is told so', async () => {
    const { id } = await host.runUntilIdle([{ id: 'ship', ask: 'Ship it?' }]);
    const engine = await openEngine(host.store);
    const dana = await open('inbox', { secret: await personNamed('dana') });
    const lee = await open(`runs/${id}`, { secret: await personNamed('lee'), node: { ...host, engine } });
    const { arrived, release } = await holdRequests(lee, /\/output/);
    await button(lee, 'Reject').click();
    await arrived;
    await button(dana, 'Approve').click();
    await dana.getByText('Answered ship: approved').waitFor();
    await button(lee, 'Reject').waitFor({ state: 'detached' });
    release();
    await lee.getByText(/^Your answer did not count\..*dana decided "approved"/).waitFor();
    expect((await host.ws.wait(id)).status).toBe('completed');
  });

  test('an answer that hangs gives the form back, and one whose reply is lost is found to have counted', async () => {
    const { id } = await host.runUntilIdle([{ id: 'ship', ask: 'Ship it?', outputKey: 'answer' }]);
    const page = await open('inbox');
    await page.getByLabel('Reason').fill('Tested');
    await page.clock.install();
    const { arrived } = await holdRequests(page, /\/output/);
    await button(page, 'Approve').click();
    await arrived;
    await page.clock.fastForward(16_000);
    await page.getByText('your answer to ship may or may not have counted').waitFor();
    expect(await page.getByLabel('Reason').inputValue()).toBe('Tested');

    const mend = await dropReplies(page, /\/output/);
    await button(page, 'Approve').click();
    expect((await host.ws.wait(id)).state.answer).toEqual({ decision: 'approved', reason: 'Tested' });
    mend();
    await page.route(/\/output/, (route) => route.continue());
    await page.getByText('Answered ship: approved').waitFor();
    await page.getByText('Nothing waits for you').waitFor();
  });

  test("a run's page outlasts a stream that hangs, and learns that an answer counted while the next gate waits", async () => {
    const { id } = await host.runUntilIdle([
      { id: 'one', ask: 'Go on?' },
      { id: 'two', after: 'one', ask: 'Go on?' },
    ]);
    const page = await open('');
    await page.clock.install();
    const stream = new RegExp(`/v1/runs/${id}$`);
    await page.route(stream, () => {}, { times: 1 });
    await Promise.all([page.waitForRequest(stream), page.locator(`a[href*="${id}"]`).first().click()]);
    await until(async () => {
      await page.clock.fastForward(31_000);
      return page.getByRole('form', { name: 'one' }).isVisible();
    });

    const mend = await dropReplies(page, /\/output/);
    await button(page, 'Approve').click();
    await page.getByRole('form', { name: 'two' }).waitFor();
    await page.getByText('your answer to one may or may not have counted').waitFor();
    mend();
    await page.getByText('Answered one: approved').waitFor();
    expect([await page.getByText('No reply came').count(), await countOf(id, 'step.answered')]).toEqual([0, 1]);
  });

  test('shows the votes so far, and counts a vote once after a double click and a lost reply', async () => {
    const { id } = await host.runUntilIdle([{ id: 'ship', ask: 'Ship it?', quorum: 3 }]);
    await host.ws.submit(id, 'ship', { decision: 'approved' }, { actor: 'lee' });
    const page = await open('inbox', { secret: await personNamed('dana') });
    const mend = await dropReplies(page, /\/output/);
    await button(page, 'Approve').dblclick();
    await page.getByText('You have approved this').waitFor();
    mend();
    await page.getByText('Your approval has counted. ship has 2 of 3').waitFor();
    expect(await page.getByText('No reply came').count()).toBe(0);
    const votes = await page.getByLabel('Approvals').getByRole('listitem').allTextContents();
    expect(votes).toEqual(['2 of 3 approvals', 'lee', 'dana', '1 more needed']);
    expect(await barriersOn(page)).toEqual([]);
  });

  test('a replay happens once after a double click or a lost reply, and links to its run', async () => {
    await host.ws.putTemplate({ id: 'hook', on: [{ event: 'pushed' }], steps: [{ id: 'note', run: 'true' }] });
    await host.ws.publish({ type: 'pushed' });
    const page = await open('deliveries');
    await page.mouse.dblclick(...(await centreOf(button(page, 'Replay'))));
    await page.getByText('A replay', { exact: true }).waitFor();
    expect(await runs()).toHaveLength(2);

    const mend = await dropReplies(page, /\/replay/);
    await button(page, 'Replay').last().click();
    await page.getByText(/^No reply came/).waitFor();
    mend();
    await page.reload();
    await button(page, 'Replay').last().click();
    await page.getByText('the two count as one').waitFor();
    await link(page, 'Open its run').click();
    const all = await runs();
    expect([all.length, all[0].id]).toEqual([3, runIdOf(page)]);
  });

  test('a start, a retry and a fork each happen once when their replies are lost', async () => {
    await host.ws.putTemplate({ id: 'flaky', steps: [{ id: 'fail', run: 'exit 1' }] });
    const page = await open('templates/flaky/run');
    const pressLosingReply = async (name: string, url: RegExp) => {
      const mend = await dropReplies(page, url);
      const lost = page.waitForEvent('requestfailed', (request) => request.method() === 'POST');
      const repeated = page.waitForResponse((response) => response.request().method() === 'POST');
      await button(page, name).click();
      await lost;
      mend();
      await repeated;
    };
    await pressLosingReply('Start', /\/v1\/runs$/);
    await page.waitForURL(/\/runs\//);
    const id = runIdOf(page);
    await pressLosingReply('Retry', /\/retry$/);
    await host.ws.wait(id);
    await button(page, 'Fork from here').click();
    await pressLosingReply('Start the fork', /\/fork$/);
    await page.getByText('Fork of').waitFor();
    expect([(await runs()).length, await countOf(id, 'run.retried')]).toEqual([2, 1]);
  });

  test('after a lost reply, Run again on the run that it started and a retry of a later failure are new actions', async () => {
    await host.ws.putTemplate({ id: 'flaky', steps: [{ id: 'fail', run: 'exit 1' }] });
    const page = await open('templates/flaky/run');
    /** The page is left before it has repeated the request, so it never learns that the server acted. */
    const pressAndLeave = async (name: string, url: RegExp, destination = '') => {
      const mend = await dropReplies(page, url);
      await Promise.all([
        page.waitForEvent('requestfailed', (request) => request.method() === 'POST'),
        button(page, name).press('Enter'),
      ]);
      const [{ id }] = await runs();
      await host.ws.wait(id);
      await page.goto(new URL(`${destination || `/runs/${id}`}?workspace=${host.ws.name}`, page.url()).href);
      mend();
      return id;
    };
    const first = await pressAndLeave('Start', /\/v1\/runs$/);
    await link(page, 'Run again').press('Enter');
    await button(page, 'Start').press('Enter');
    await page.waitForURL(/\/runs\//);
    expect.soft(runIdOf(page)).not.toBe(first);

    const id = await pressAndLeave('Retry', /\/retry$/);
    await Promise.all([page.waitForResponse(/\/retry$/), button(page, 'Retry').press('Enter')]);
    expect.soft(await countOf(id, 'run.retried')).toBe(2);

    await host.ws.wait(id);
    await page.reload();
    await pressAndLeave('Retry', /\/retry$/, '/');
    await page.getByLabel(`Select flaky ${id.slice(-8)}`).press('Space');
    await button(page, 'Retry 1 run').press('Enter');
    await button(page, 'Retry it').press('Enter');
    await page.getByText('Retried 1 run').waitFor();
    expect(await countOf(id, 'run.retried')).toBe(4);
  });
});
