import { StepResult } from 'runchart';
import { describe, expect, test } from 'vitest';
import { ask, scripted, tracker } from '../agents/agents.ts';
import { serveApi, token } from '../http/api.ts';
import { latch, logText, openEngine, step, stepOf, until, untilAborted } from '../support/index.ts';
import { button, phone, stepBox } from './browser.ts';
import { findChromium } from './chromium.ts';
import { downloadBy, logOf, logRows, tab, useConsole } from './console.ts';

describe.skipIf(!findChromium())('logs', () => {
  const { host, visit, open } = useConsole({ agents: [scripted('coder', 'command')] });

  test("the download is the server's whole log, by step, while the page still waits for part of it", async () => {
    const turns: string[] = [];
    const ending = latch();
    const talker = (id: string, other: string, verdict: string) =>
      step(id, async (ctx) => {
        ctx.log(`${id} ... `, 'stdout');
        turns.push(id);
        await until(() => turns.includes(other));
        ctx.log(`${verdict}\n`, 'stdout');
        await ending.promise;
        ctx.log(`${id} is done\n`, 'stdout');
        return StepResult.ok();
      });
    const id = await host.start([talker('cart', 'tax', 'FAIL'), talker('tax', 'cart', 'PASS')]);
    const page = await open(`runs/${id}`);
    await tab(page, 'Log').click();
    await until(async () => (await logRows(page)).sort().join() === 'cart ... FAIL,tax ... PASS');

    await page.route(/\/logs\?/, () => {});
    ending.open();
    await host.ws.wait(id);
    const { text } = await downloadBy(button(page, 'Download the log'));
    expect(text).toBe(
      '==> cart: Attempt 1 <==\ncart ... FAIL\ncart is done\n\n==> tax: Attempt 1 <==\ntax ... PASS\ntax is done\n',
    );
    expect(await logRows(page)).toHaveLength(2);
  });

  test('a restart of the server is marked in the log, and each panel gives the attempt the same name', async () => {
    let calls = 0;
    const work = (ctx) => {
      ctx.log('Connecting');
      return ++calls === 1 ? StepResult.failed('Refused') : untilAborted(ctx);
    };
    const id = await host.start([step('work', work, { retryPolicy: { maxAttempts: 2, initialDelayMs: 1 } })]);
    await until(async () => (await logText(host.ws, id)) === 'Connecting\n'.repeat(2));
    await host.restart();
    await until(async () => (await logText(host.ws, id)) === 'Connecting\n'.repeat(3));

    const page = await open(`runs/${id}?step=work`);
    await logOf(page).waitFor();
    expect(await logRows(page)).toEqual([
      'Connecting',
      'Attempt 2',
      'Connecting',
      'Attempt 2, restart 1',
      'Connecting',
    ]);
    await page.locator('.step-head').getByText('2, restart 1').waitFor();
    await stepBox(page, 'work', 'running').getByText('attempt 2').waitFor();
    await tab(page, 'Attempts').click();
    expect(await page.locator('.attempts .actions').allTextContents()).toEqual([
      expect.stringMatching(/^Attempt 1Failed/),
      expect.stringMatching(/^Attempt 2Interrupted/),
      expect.stringMatching(/^Attempt 2, restart 1Running/),
    ]);
  });

  test('a live log that another node writes says when a request fails, and then catches up by itself', async () => {
    const more = latch();
    const id = await host.start([
      step('work', async (ctx) => {
        ctx.log('first');
        await more.promise;
        ctx.log('second');
        return untilAborted(ctx);
      }),
    ]);
    await until(() => logText(host.ws, id));
    const { url } = await serveApi({ ...host, engine: await openEngine(host.store) });
    const address = `${url}/runs/${id}?workspace=${host.ws.name}&step=work#token=${token}`;
    const page = await visit(address, { expectedErrors: /ERR_CONNECTION_RESET/ });
    await logOf(page).getByText('first').waitFor();

    await page.route(/\/logs\?/, (route) => route.abort('connectionreset'));
    more.open();
    await page.getByText('This log may be behind').waitFor();
    await page.unrouteAll();
    await page.getByText('This log may be behind').waitFor({ state: 'detached' });
    expect(await logRows(page)).toEqual(['first', 'second']);
  });

  test("an error is summed up by its message, without a terminal's codes or Node's stack", async () => {
    const code = String.raw`throw new TypeError("\x1b[31mThe cart is empty\x1b[0m")`;
    const { id } = await host.run([{ id: 'crash', run: `"${process.execPath}" -e '${code}'` }]);
    const page = await open('');
    const summary = /exited with code 1: … TypeError: The cart is empty$/;
    expect(await page.locator('.detail.error').textContent()).toMatch(summary);
    await page.locator(`a[href*="${id}"]`).click();
    expect(await page.getByRole('alert').locator('summary').textContent()).toMatch(summary);
    expect(await page.locator('.step-head .error').textContent()).toMatch(summary);
    await logOf(page).getByText('TypeError: The cart is empty').waitFor();
    expect(await page.locator('main').textContent()).not.toContain('\x1b');
  });

  test("on a phone, Kill ends an agent's process and its child", async () => {
    const agent = tracker();
    const id = await host.start([ask('change', 'coder', [{ complain: 'Thinking' }, agent.hold])]);
    await agent.started();
    const page = await open(`runs/${id}`, phone);
    await stepBox(page, 'change', 'running').tap();
    await logOf(page).getByText('Thinking').waitFor();
    await button(page, 'Kill').tap();
    await button(page, 'Kill the step').tap();
    await agent.gone();
    await stepBox(page, 'change', 'failed').waitFor();
    expect(stepOf(await host.ws.wait(id), 'change').error).toMatch(/killed/i);
  });
});
