import { StepResult } from 'runchart';
import { describe, expect, test } from 'vitest';
import { fail, hang, latch, pass, step, until } from '../support/index.ts';
import { barriersOn, button, link, phone, runIdOf, stepBox } from './browser.ts';
import { findChromium } from './chromium.ts';
import { details, downloadBy, logOf, logRows, tab, useConsole } from './console.ts';

describe.skipIf(!findChromium())("a run's page", () => {
  const { host, open } = useConsole();

  test('a step in backoff says when it retries, and the badge counts gates', async () => {
    await host.runUntilIdle([{ id: 'go', each: [1, 2, 3], ask: 'Go?' }]);
    const id = await host.start([fail('flaky', { retryPolicy: { maxAttempts: 2, initialDelayMs: 600_000 } })]);
    const page = await open(`runs/${id}?step=flaky`);
    await stepBox(page, 'flaky', 'retrying')
      .getByText(/^Retries at \d/)
      .waitFor();
    await page.getByLabel('Status of the run').getByText('Waiting to retry').waitFor();
    await details(page).getByText('flaky broke').waitFor();
    await details(page).getByText('Next attempt').waitFor();
    expect(await page.locator('.top-bar .count').textContent()).toBe('3');
  });

  test('the fork dialog names the steps and files that the fork then keeps, and keeps what was typed', async () => {
    const steps = [{ id: 'first', run: 'true' }, pass('beside'), pass('second', { after: 'first' })];
    const { id } = await host.run(steps);
    const page = await open(`runs/${id}?step=second`);
    await button(page, 'Fork from here').click();
    await page.locator('.fork-plan').waitFor();
    expect(await page.locator('.fork-plan dd').allTextContents()).toEqual([
      'first, beside',
      'second',
      expect.stringMatching(/^It gets a copy of the run's folder/),
      'Version 1',
    ]);
    const state = page.getByLabel('Keys to set in the state');
    await state.fill('{"a": 1');
    await button(page, 'Start the fork').click();
    await page.getByText('The state is not valid JSON').waitFor();
    await page.keyboard.press('Escape');
    await state.waitFor({ state: 'detached' });
    await button(page, 'Fork from here').press('Enter');
    expect(await state.inputValue()).toBe('{"a": 1');
    await state.fill('{"a": 1}');
    await button(page, 'Start the fork').click();
    await page.getByText('Fork of').waitFor();
    expect((await host.ws.wait(runIdOf(page))).state).toMatchObject({ a: 1 });
    await stepBox(page, 'beside', 'completed').click();
    await tab(page, 'Attempts').click();
    await page.getByText('A fork has kept this step').waitFor();
  });

  test('shows the gates of runs at any depth below it, and of no other run', async () => {
    const calling = (templateId: string) => [{ id: 'call', bodyKey: 'flow.callPipeline', extras: { templateId } }];
    let template = await host.save([{ id: 'ship', ask: 'Ship it?' }]);
    for (let depth = 0; depth < 3; depth++) template = await host.save(calling(template));
    await host.ws.start(template);
    const { id } = await host.ws.start(template);
    await until(async () => (await host.ws.listRuns({ waitingFor: 'answer' })).items.length === 2);
    const page = await open(`runs/${id}`);
    await button(page, 'Approve').click();
    expect((await host.ws.wait(id)).status).toBe('completed');
    await page.locator('.gate').waitFor({ state: 'detached' });
  });

  test('on a phone, the one item of 10,000 that failed is one tap away, and its block folds', async () => {
    const check = step('check', (ctx) => {
      if (ctx.state.item !== 'file-7342') return StepResult.ok();
      ctx.log('Line 3 is not JSON');
      return StepResult.failed('Bad file');
    });
    const files = Array.from({ length: 10_000 }, (_, index) => `file-${index}`);
    const loop = { id: 'files', each: '{{files}}', concurrency: 64, onItemFailure: 'continue', steps: [check] };
    const { id } = await host.run([loop], { input: { files } });
    const page = await open(`runs/${id}`, phone);
    await link(page, 'item "file-7342"').tap();
    await logOf(page).getByText('Line 3 is not JSON').waitFor();
    await page.locator('.step-head').getByText('Bad file').waitFor();

    await stepBox(page, 'files', 'completed').getByText('9999 of 10000 items, 1 failed').waitFor();
    await button(page, 'Fold files').tap();
    await stepBox(page, 'check', 'failed').waitFor({ state: 'detached' });
    await button(page, 'Unfold files').tap();
    await stepBox(page, 'check', 'failed').getByText('Failed in 1 item').waitFor();

    await stepBox(page, 'files', 'completed').tap();
    expect(await page.locator('.items b').first().textContent()).toBe('item "file-7342"');
    await page.getByLabel('Find items').fill('file-9999');
    await details(page).getByText('1 item', { exact: true }).waitFor();
    expect(await barriersOn(page)).toEqual([]);
  });

  test('a repeat shows its round, and each round has its own log and says why it was not the last', async () => {
    const tests = step('tests', (ctx) => {
      ctx.log(`Round ${ctx.state.round}`);
      return ctx.state.round < 2 ? StepResult.failed('2 tests failed') : StepResult.ok();
    });
    const { id } = await host.run([{ id: 'work', repeat: { until: { step: 'tests' } }, steps: [tests] }]);
    const page = await open(`runs/${id}`);
    await stepBox(page, 'work', 'completed').getByText('Round 2 of 5').click();
    await page.locator('.items').getByText('2 tests failed').click();
    expect(await stepBox(page, 'tests', 'completed').textContent()).not.toContain('failed');
    await logOf(page).waitFor();
    expect(await logRows(page)).toEqual(['Round 1']);
  });

  test('a cancel that crosses another leaves the handlers running, and one that fails is named', async () => {
    const undone = latch();
    const rollback = step('rollback', () => undone.promise.then(() => StepResult.failed('No backup')));
    const id = await host.start({ steps: [hang('deploy')], onFailure: [rollback] });
    const page = await open(`runs/${id}`);
    await stepBox(page, 'deploy', 'running').waitFor();
    await button(page, 'Cancel').click();
    await host.ws.cancel(id);
    const reply = page.waitForResponse(/cancel$/);
    await button(page, 'Cancel the run').click();
    await reply;
    await page.getByText(/It ends after its handlers, and is now at rollback/).waitFor();
    await button(page, 'Stop the handlers').waitFor();
    undone.open();
    await page.getByText('The handler rollback failed too: No backup').waitFor();
    expect((await host.ws.wait(id)).status).toBe('cancelled');
  });

  test('a queued run names its concurrency key, and links to the run that holds it', async () => {
    const template = await host.save({ concurrency: { key: 'main' }, steps: [hang('deploy')] });
    const [holder, waiter] = [await host.ws.start(template), await host.ws.start(template)];
    const page = await open('');
    await page
      .getByRole('row', { name: /Waits for the concurrency key main/ })
      .getByRole('link')
      .click();
    expect(runIdOf(page)).toBe(waiter.id);
    const notice = page.locator('.notice', { hasText: 'waits for the concurrency key main' });
    expect(await notice.getByRole('link').getAttribute('href')).toContain(holder.id);
    await host.ws.cancel(holder.id);
    await notice.waitFor({ state: 'detached' });
  });

  test("artifacts are listed for the run and for one item, and a download has the file's content", async () => {
    const build = { id: 'build', each: ['eu', 'us'], run: 'echo {{item}} > {{item}}.txt', artifacts: ['{{item}}.txt'] };
    const { id } = await host.run([build]);
    const page = await open(`runs/${id}`);
    await tab(page, 'Artifacts').click();
    expect(await downloadBy(button(page, 'Download eu.txt'))).toEqual({ name: 'eu.txt', text: 'eu\n' });
    await stepBox(page, 'build', 'completed').click();
    await page.locator('.items').getByText('item "us"').click();
    await tab(page, 'Artifacts').click();
    await button(page, 'Download us.txt').waitFor();
    expect(await page.locator('.artifacts b').allTextContents()).toEqual(['us.txt']);
  });

  test('a bulk retry acts once on each chosen run though a reply is lost, and the audit log lists it', async () => {
    const calls: string[] = [];
    const broken = step('broken', ({ runId }) => {
      calls.push(runId);
      return StepResult.failed('Still broken');
    });
    const template = await host.save([broken]);
    const ids = [];
    for (let count = 0; count < 3; count++) ids.push((await host.ws.wait((await host.ws.start(template)).id)).id);
    const page = await open('', { expectedErrors: /ERR_CONNECTION_RESET/ });
    await page.getByLabel('Select all the runs shown').check();
    await page.getByLabel(`Select ${template} ${ids[2].slice(-8)}`).uncheck();
    const loseReply = async (route) => {
      await route.fetch();
      await host.ws.wait(ids[0]);
      await route.abort('connectionreset');
    };
    await page.route(/\/retry$/, loseReply, { times: 1 });
    await button(page, 'Retry 2 runs').click();
    await button(page, 'Retry them').click();
    await page.getByText('Retried 2 runs').waitFor();
    for (const id of ids) await host.ws.wait(id);
    expect(ids.map((id) => calls.filter((call) => call === id).length)).toEqual([2, 2, 1]);

    await link(page, 'Audit').click();
    await page.getByLabel('Change').selectOption('Retry a run');
    await page.getByLabel('Id', { exact: true }).fill(ids[1]);
    await until(async () => (await page.locator('.audit tbody tr').count()) === 1);
    await link(page, 'Open the run').click();
    expect(runIdOf(page)).toBe(ids[1]);
  });
});
