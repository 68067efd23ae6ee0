import type { Page } from 'playwright-core';
import { describe, expect, test } from 'vitest';
import { serveApi, token } from '../http/api.ts';
import { until, useEngine } from '../support/index.ts';
import { barriersOn, button, link, useBrowser } from './browser.ts';
import { findChromium } from './chromium.ts';
import { dropReplies, holdRequests, networkErrors } from './network.ts';

const steps = 'steps:\n  - { id: say, run: "true" }\n';
const nightly = `id: nightly\non: [manual, webhook, { schedule: "0 3 * * *", timezone: Asia/Tokyo }]\n${steps}`;

async function write(page: Page, text: string) {
  await page.locator('.cm-content').press('ControlOrMeta+a');
  await page.keyboard.insertText(text);
}

describe.skipIf(!findChromium())("the console's templates", () => {
  const host = useEngine();
  const visit = useBrowser();
  const open = async (path: string, options = {}) =>
    visit(`${(await serveApi(host)).url}/${path}?workspace=${host.ws.name}#token=${token}`, {
      expectedErrors: networkErrors,
      ...options,
    });

  test('the editor says what saving will do, and asks before it stops a schedule, a webhook or a deletion', async () => {
    await host.ws.putTemplate(nightly);
    const page = await open('templates/nightly/edit');
    const dialog = page.getByRole('dialog');
    await write(page, `${nightly.replace('webhook, ', '')}inputs: [{ key: repo, required: true }]\n`);
    await page.getByText('2 things to know before saving').waitFor();
    await button(page, 'Save').click();
    await dialog.getByText(/its address will stop working for good.*"0 3 \* \* \*" will not run/s).waitFor();
    await button(page, 'Go back').click();
    expect((await host.ws.getTemplate('nightly')).version).toBe(1);

    await host.ws.putTemplate(`# By someone else\n${nightly}`);
    await button(page, 'Discard changes').click();
    await page.locator('.cm-content').getByText('By someone else').waitFor();
    await page.getByText('No problems found').waitFor();

    const { arrived, release } = await holdRequests(page, /\/v1\/check/);
    await write(page, `# Mine\n${nightly}`);
    await arrived;
    expect(await page.locator('.findings-summary').textContent()).toBe('Checking…');
    release();
    await host.ws.deleteTemplate('nightly');
    page.once('dialog', (leaving) => leaving.accept());
    await page.reload();
    await page.getByText('This template has been deleted').waitFor();
    await page.locator('.cm-content').getByText('# Mine').waitFor();
    await button(page, 'Save').click();
    await dialog.getByText('nightly has been deleted').waitFor();
    await host.ws.putTemplate(`name: Newer\n${nightly}`);
    await button(page, 'Make it again').click();
    await page.getByText(/^Not saved\..*is at version 2/).waitFor();
    await page.locator('.cm-content').pressSequentially('#');
    await page.getByText(/^Not saved\./).waitFor({ state: 'detached' });
  });

  test('saving leaves a built-in template on, also after a lost reply', async () => {
    await host.ws.setTemplateEnabled('pr_digest', true);
    const text = `# Ours\n${await host.ws.getTemplateSource('pr_digest')}`;
    const page = await open('templates/pr_digest/edit');
    await write(page, text);
    await dropReplies(page, /\/v1\/templates\/pr_digest\?/);
    await button(page, 'Save').click();
    await page.getByText('Unsaved', { exact: true }).waitFor({ state: 'detached' });
    expect(await host.ws.getTemplateSource('pr_digest')).toBe(text);
    expect((await host.ws.getTemplate('pr_digest')).isEnabled).toBe(true);
  });

  test("a new template has a free id, and the editor completes fields, values and a body's extras", async () => {
    await host.ws.putTemplate(`id: my_pipeline\n${steps}`);
    const page = await open('new-template');
    await page.locator('.cm-content').getByText('my_pipeline_2').waitFor();
    await page.getByText('No problems found').waitFor();
    const complete = async (typed: string, label: string) => {
      await page.keyboard.type(typed);
      await page.getByRole('option', { name: label, exact: true }).click();
    };
    await write(page, 'id: nap\nsteps:\n  - id: wait\n    ');
    await complete('bodyK', 'bodyKey');
    await complete('flow.sl', 'flow.sleep');
    await page.keyboard.insertText('\n    extras: { ');
    await complete('dur', 'durationMs');
    await page.keyboard.insertText('5 }\n');
    await button(page, 'Save').click();
    await page.getByText('Saved nap as version 1').waitFor();
    expect(await host.ws.getTemplateSource('nap')).toContain('bodyKey: flow.sleep\n    extras: { durationMs: 5 }');
  });

  test('a schedule shows its exact next time and is backfilled once, and the Manual switch stops Run', async () => {
    await host.ws.putTemplate(nightly);
    const page = await open('templates/nightly', { timezoneId: 'Europe/Paris' });
    await page.getByText(/\d{4},( at)? 03:00 GMT\+9/).waitFor();
    await button(page, 'Backfill').click();
    await page.getByLabel('From', { exact: true }).fill('2024-01-01T19:00');
    await page.getByLabel('To', { exact: true }).fill('2024-01-03T18:59');
    await page.getByText('The range has 2 planned times').waitFor();
    expect(await barriersOn(page)).toEqual([]);
    const mend = await dropReplies(page, /\/backfill/);
    const lost = page.waitForEvent('requestfailed', (request) => request.method() === 'POST');
    await button(page, 'Start the runs').click();
    await lost;
    mend();
    await page.getByText('Of 2 planned times: 2 already had a run').waitFor();
    await button(page, 'Close').click();

    await link(page, 'Run').click();
    const manual = (await host.ws.listTriggers('nightly')).items.find(({ type }) => type === 'manual');
    await button(page, 'Start').click({ trial: true });
    await host.ws.setTriggerEnabled(manual.id, false);
    await button(page, 'Start').click({ force: true });
    await page.getByText("The template's page has the switch").waitFor();
    await host.ws.setTriggerEnabled(manual.id, true);
    await until(async () => (await page.getByText('The Manual trigger is off').count()) === 0);
    await host.ws.setTriggerEnabled(manual.id, false);
    await page.goBack();
    await page.getByRole('button', { name: 'Run', exact: true, disabled: true }).waitFor();
    const { items } = await host.ws.listRuns();
    expect(items.map(({ input }) => input.planned_at)).toEqual([
      '2024-01-02T18:00:00.000Z',
      '2024-01-01T18:00:00.000Z',
    ]);
  });
});
