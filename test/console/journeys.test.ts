import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { serveApi, token } from '../http/api.ts';
import { freshFolder, stepOf, until, useEngine } from '../support/index.ts';
import { barriersOn, button, link, phone, runIdOf, stepBox, useBrowser } from './browser.ts';
import { findChromium } from './chromium.ts';

const markup = '<img src=x onerror="console.error(1)"><b>bold</b>';
const ship = `id: ship
name: Ship it
inputs:
  - { key: version, label: Version, required: true }
  - { key: channel, label: Channel, type: select, options: [stable, beta], defaultValue: stable }
rules:
  - { step: publish, requires: { step: decide, route: approved } }
steps:
  - { id: build, script: "echo Building {{version}}; until [ -e built ]; do sleep 0.02; done" }
  - { id: ask, after: build, bodyKey: human.gate, prompt: "Ship {{version}}?", outputKey: answer }
  - { id: decide, after: ask, bodyKey: pipeline.condition, extras: { switchKey: answer, cases: [approved, rejected] } }
  - { id: publish, after: decide, route: approved, script: "[ -e online ] || { echo No registry >&2; exit 1; }" }
  - { id: shelve, after: decide, route: rejected, script: "true" }
`;

describe.skipIf(!findChromium())('the console', () => {
  const host = useEngine();
  const visit = useBrowser();
  const open = async (path: string, { secret = token, ...options } = {}) =>
    visit(`${(await serveApi(host)).url}/${path}?workspace=${host.ws.name}#token=${secret}`, options);

  test('takes a JSON input, asks once for each item, and shows the log and the history of each', async () => {
    await host.ws.putTemplate({
      id: 'regions',
      inputs: [{ key: 'regions', type: 'json', required: true }],
      steps: [
        {
          id: 'deploy',
          each: '{{regions}}',
          steps: [
            { id: 'plan', run: 'echo Plan for {{item}}' },
            { id: 'go', after: 'plan', ask: 'Deploy {{item}}?' },
          ],
        },
      ],
      finally: [{ id: 'report', run: 'true' }],
    });
    const page = await open('templates/regions/run');
    await page.getByLabel('regions').fill('["eu", "us"]');
    await button(page, 'Start').click();
    const approve = (name: string) => page.getByRole('form', { name }).getByRole('button', { name: 'Approve' }).click();
    const sent = page.waitForRequest(/opening=\d+/);
    await approve('go[1] (item "us")');
    await sent;
    await stepBox(page, 'deploy', 'suspended').getByText('1 of 2 items').waitFor();

    await stepBox(page, 'plan', 'completed').click();
    await page.getByLabel('Item or round').selectOption('plan[1]');
    await page.getByLabel('Lines of the log').getByText('Plan for us').waitFor();
    expect(await page.getByLabel('Lines of the log').textContent()).not.toContain('Plan for eu');

    await approve('go[0] (item "eu")');
    await stepBox(page, 'report', 'completed').waitFor();
    const { items } = await host.ws.history(runIdOf(page));
    await page.getByText(`${items.length} of ${items.length}`).waitFor();
    await page.getByLabel('Place in the history').fill(String(items.find(({ type }) => type === 'step.answered').seq));
    await page.getByText('go[1] was answered').waitFor();
    await stepBox(page, 'report', 'pending').waitFor();
    await page.getByRole('tab', { name: 'Timeline' }).click();
    await page.getByLabel('Timeline of the steps').getByText('plan').waitFor();
  });

  test('launches a run, shows it move, takes its answer, retries its failure and goes back in its history', async () => {
    const folder = freshFolder();
    await host.ws.putTemplate(`${ship}cwd: ${folder}`);
    const page = await open('templates/ship/run');
    await page.getByLabel('Version').fill(markup);
    await page.getByLabel('Channel').selectOption('beta');
    await button(page, 'Start').click();

    await stepBox(page, 'build', 'running').click();
    await page.getByLabel('Lines of the log').getByText(`Building ${markup}`).waitFor();
    writeFileSync(join(folder, 'built'), '');
    await page.getByText(`Ship ${markup}?`, { exact: true }).waitFor();
    await page.getByLabel('Reason').fill('Looks good');
    await button(page, 'Approve').click();

    await stepBox(page, 'shelve', 'skipped').waitFor();
    await stepBox(page, 'publish', 'failed').click();
    await page.getByLabel('Lines of the log').getByText('No registry').waitFor();
    writeFileSync(join(folder, 'online'), '');
    await button(page, 'Retry').click();
    await stepBox(page, 'publish', 'completed').waitFor();
    expect(await host.ws.wait(runIdOf(page))).toMatchObject({
      status: 'completed',
      input: { version: markup, channel: 'beta' },
      state: { answer: { decision: 'approved', reason: 'Looks good' } },
    });

    await page.getByRole('slider').press('Home');
    await stepBox(page, 'publish', 'pending').waitFor();
    await button(page, 'Latest').click();
    await stepBox(page, 'publish', 'completed').waitFor();
    expect(page.url()).not.toContain(token);
  });

  test('forks from a step, kills a step and cancels a run', async () => {
    const waits = ['first', 'second'].map((id) => ({ id, bodyKey: 'flow.sleep', extras: { durationMs: 1e7 } }));
    const { id } = await host.runUntilIdle(waits);
    const page = await open(`runs/${id}`);
    await stepBox(page, 'first', 'suspended').click();
    await button(page, 'Fork from here').click();
    expect(await barriersOn(page)).toEqual([]);
    await button(page, 'Start the fork').click();
    await page.getByText('Fork of').waitFor();
    const fork = runIdOf(page);
    await button(page, 'Cancel').click();
    await button(page, 'Cancel the run').click();
    expect((await host.ws.wait(fork)).status).toBe('cancelled');

    await page.goBack();
    await button(page, 'Kill').click();
    await button(page, 'Kill the step').click();
    expect(stepOf(await host.ws.wait(id), 'first').status).toBe('failed');
  });

  test("on a phone, a gate's own form is filled in from the inbox, and a refusal says why", async () => {
    const page = await open('inbox', { ...phone, expectedErrors: /status of 422/ });
    await page.getByText('Nothing waits for you').waitFor();
    const properties = { amount: { type: 'number', minimum: 0 }, method: { enum: ['card', 'voucher'] } };
    const outputSchema = { type: 'object', required: ['amount', 'method'], properties };
    const id = await host.start([{ id: 'assess', bodyKey: 'human.gate', outputKey: 'refund', outputSchema }]);
    await page.getByLabel('amount').fill('-1');
    await page.getByLabel('method').selectOption('voucher');
    await button(page, 'Send answer').tap();
    await page
      .getByRole('alert')
      .getByText(/Amount/)
      .waitFor();
    await page.getByLabel('amount').fill('12.5');
    await button(page, 'Send answer').tap();
    expect((await host.ws.wait(id)).state.refund).toEqual({ amount: 12.5, method: 'voucher' });
    await page.getByText('Nothing waits for you').waitFor();
  });

  test('a gate is answered by keyboard alone, and not by a token that may only read', async () => {
    const { id } = await host.runUntilIdle([{ id: 'ask', bodyKey: 'human.gate' }]);
    const reader = await host.ws.createToken({ name: 'reader', scopes: ['read'] });
    const reading = await open('inbox', { secret: reader.token });
    await reading.getByText(/scope "?approve/).waitFor();
    expect(await button(reading, 'Approve').isEnabled()).toBe(false);

    const page = await open('inbox');
    const reject = button(page, 'Reject');
    await until(async () => {
      await page.keyboard.press('Tab');
      return reject.evaluate((element) => element === document.activeElement);
    });
    await page.keyboard.press('Enter');
    expect((await host.ws.wait(id)).state.approval_decision).toEqual({ decision: 'rejected' });
  });

  test('the editor shows a finding at its line and on the graph, keeps an unsaved edit, and saves the fix', async () => {
    await host.ws.putTemplate(ship);
    const page = await open('templates/ship/edit', { expectedErrors: /status of 422/ });
    const write = async (text: string) => {
      await page.locator('.cm-content').press('ControlOrMeta+a');
      await page.keyboard.insertText(text);
    };
    await write(ship.replace('route: approved, script', 'route: rejected, script'));
    await page.getByLabel('Findings', { exact: true }).getByText('rule-broken · line 7').click();
    await page.locator('.cm-line:has(.cm-lintRange-error)', { hasText: 'requires' }).waitFor();
    await page.locator('[data-step="decide"][data-mark]').waitFor();
    await button(page, 'Save').click();
    await page.getByText(/^Not saved\./).waitFor();
    expect(await barriersOn(page)).toEqual([]);

    await link(page, 'Inbox').click();
    await page.getByText('Your changes are not saved').waitFor();
    await page.goBack();
    await page.getByText('changes that you made earlier').waitFor();
    await page.getByText('rule-broken · line 7').waitFor();

    const mended = `# Mended\n${ship.replace('Ship it', 'Ship it well')}`;
    await write(mended);
    await page.getByText('No problems found').waitFor();
    await button(page, 'Save').click();
    await page.getByText('Saved ship as version 2').waitFor();
    expect(await host.ws.getTemplateSource('ship')).toBe(mended);
  });

  test("the theme is the system's, also when that changes, until another is chosen", async () => {
    const page = await open('inbox', { colorScheme: 'light' });
    const textColour = () => page.evaluate(() => getComputedStyle(document.body).color);
    await button(page, 'Use the dark theme').waitFor();
    const light = await textColour();
    await page.emulateMedia({ colorScheme: 'dark' });
    expect(await textColour()).not.toBe(light);
    await button(page, 'Use the light theme').click();
    await page.reload();
    await button(page, 'Use the dark theme').waitFor();
    expect(await textColour()).toBe(light);
  });

  test('turns a template on, and replays the delivery that it ignored', async () => {
    const steps = [{ id: 'note', script: 'true' }];
    await host.ws.putTemplate({ id: 'hook', name: 'Hook', isEnabled: false, on: [{ event: 'pushed' }], steps });
    await host.ws.publish({ type: 'pushed' });
    const page = await open('templates/hook');
    await page.getByRole('switch', { name: 'Hook is on' }).click();
    await page.getByRole('switch', { name: 'Hook is on', checked: true }).waitFor();
    await page.getByRole('tab', { name: 'Deliveries' }).click();
    await button(page, 'Replay').click();
    await link(page, 'Runs').click();
    await page.getByRole('row', { name: /Completed.*hook/ }).waitFor();
    await page.getByRole('navigation', { name: 'Status' }).getByText('Failed').click();
    await page.getByText('No run fits these filters').waitFor();
    expect((await host.ws.listRuns()).items).toMatchObject([{ templateId: 'hook', status: 'completed' }]);
  });
});
