import { describe, expect, test } from 'vitest';
import { serveApi, token } from '../http/api.ts';
import { useEngine } from '../support/index.ts';
import { barriersOn, phone, useBrowser } from './browser.ts';
import { findChromium } from './chromium.ts';
import { settled, showcase, showcaseBodies } from './showcase.ts';

describe.skipIf(!findChromium())('every page', () => {
  const host = useEngine({ bodies: showcaseBodies });
  const visit = useBrowser();
  let paths: Record<string, string>;

  test.each([
    ['in the light theme', { colorScheme: 'light' }],
    ['in the dark theme, on a phone', { colorScheme: 'dark', ...phone }],
  ])('fits its window, and axe finds nothing serious %s', async (_, options) => {
    paths ??= await showcase(host.engine);
    const { url } = await serveApi(host);
    const page = await visit(`${url}/#token=${token}`, options);
    for (const [name, path] of Object.entries(paths)) {
      await page.evaluate((to) => {
        history.pushState(null, '', to);
        dispatchEvent(new PopStateEvent('popstate'));
      }, `/${path}`);
      await settled(page);
      expect(await barriersOn(page), name).toEqual([]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth), name).toBe(page.viewportSize().width);
    }
  });
});
