import { describe, expect, test } from 'vitest';
import { serveApi } from '../http/api.ts';
import { fail, hang, pass, until } from '../support/index.ts';
import { button, link, phone, stepBox } from './browser.ts';
import { findChromium } from './chromium.ts';
import { tab, useConsole } from './console.ts';

const isCut = (element: Element) => element.scrollWidth > element.clientWidth;

describe.skipIf(!findChromium())('finding the way', () => {
  const { host, visit, open } = useConsole();

  test('every link names the workspace, and the top bar fits and names the user at every width', async () => {
    const { id } = await host.run([fail('build')]);
    const name = 'maximiliane.oberholzer@example.com';
    const { token } = await host.ws.createToken({ name, scopes: ['read', 'run', 'approve', 'admin'] });
    const page = await visit(`${(await serveApi(host)).url}/runs/${id}#token=${token}`);
    await stepBox(page, 'build', 'failed').waitFor();
    const hrefs = await page.locator('a:not(.react-flow__attribution a)').evaluateAll((all) => all.map((a) => a.href));
    expect(hrefs.length).toBeGreaterThan(8);
    expect([page.url(), ...hrefs].filter((href) => !href.includes(`workspace=${host.ws.name}`))).toEqual([]);

    for (const width of [320, 375, 768, 901, 1024, 1201]) {
      await page.setViewportSize({ width, height: 720 });
      expect(await page.locator('html').evaluate(isCut), `the page at ${width}`).toBe(false);
      expect(await page.locator('.top-bar').evaluate(isCut), `the bar at ${width}`).toBe(false);
      expect((await page.getByText(name).boundingBox()).width, `the name at ${width}`).toBeGreaterThan(48);
    }
  });

  test('on a phone, Back returns to the same row of a long list, though new runs have come and the reply is late', async () => {
    const template = await host.save([pass('only')]);
    const ids = [];
    for (let count = 0; count < 60; count++) ids.push((await host.ws.start(template)).id);
    const page = await open('', phone);
    await button(page, 'Show more').tap();
    const row = page.locator(`a[href*="${ids[5]}"]`);
    await row.scrollIntoViewIfNeeded();
    const { y } = await row.boundingBox();
    await row.tap();
    await stepBox(page, 'only', 'completed').waitFor();

    await host.ws.start(template);
    const request = new Promise((resolve) => page.route(/v1\/runs\?limit/, resolve, { times: 1 }));
    await page.goBack();
    await page.getByRole('progressbar').waitFor();
    await (await request).continue();
    await until(async () => Math.abs((await row.boundingBox()).y - y) < 2);
  });

  test('a page that is opened by its address has the styles that it shares with other pages', async () => {
    const page = await open(`templates/${await host.save([pass('only')])}`);
    const trigger = page.getByRole('region', { name: 'Triggers' }).getByRole('listitem').first();
    expect(await trigger.evaluate((row) => getComputedStyle(row).display)).toBe('grid');
  });

  test('long names of steps are whole in the graph and in the timeline', async () => {
    const name = 'integration_tests_on_postgresql_15';
    const { id } = await host.run([pass(name), pass('lint')]);
    const page = await open(`runs/${id}`);
    expect(await stepBox(page, name, 'completed').locator('b').evaluate(isCut)).toBe(false);
    await tab(page, 'Timeline').click();
    expect(await link(page, name).evaluate(isCut)).toBe(false);
  });

  test('the search finds a run by its input or its id, and offers the inputs that bare text may be', async () => {
    const template = await host.save({ inputs: [{ key: 'branch' }], steps: [hang('work')] });
    const start = async (branch: string) => (await host.ws.start(template, { input: { branch } })).id;
    const [main, other] = [await start('main'), await start('fix & <b>')];
    const page = await open('');
    const shows = (id: string) =>
      until(async () => (await page.locator('.run-link code').allTextContents()).join() === id.slice(-8));
    await page.getByLabel('Search the runs').fill('fix & <b>');
    await link(page, 'branch=fix & <b>').click();
    await shows(other);
    await page.reload();
    await shows(other);
    await page.getByLabel('Search the runs').fill(main.slice(-8));
    await shows(main);
  });
});
