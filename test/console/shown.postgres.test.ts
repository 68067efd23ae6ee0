import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { serveApi, token } from '../http/api.ts';
import { freshRepo } from '../spaces/repositories.ts';
import { useEngine } from '../support/index.ts';
import { barriersOn, button, phone, useBrowser } from './browser.ts';
import { findChromium } from './chromium.ts';

describe.skipIf(!findChromium())('what a gate shows in the console', () => {
  const host = useEngine();
  const visit = useBrowser();

  test('a diff and Markdown stay text, and an artifact is saved byte for byte', async () => {
    const markup = '<img src=x onerror=alert(1)>';
    await host.ws.putRepo({ id: 'app', path: freshRepo() });
    const run = `echo '${markup}' >file.txt; mkdir out; printf '\\377\\0<script>' >'out/a report.html'`;
    await host.runUntilIdle([
      { id: 'code', checkout: 'app' },
      { id: 'build', after: 'code', run, artifacts: ['out/**'] },
      {
        id: 'review',
        after: 'build',
        ask: markup,
        show: [
          { markdown: `**Look** ${markup}\n\n[unused]: https://example.com` },
          'diff',
          { artifact: 'out/a report.html' },
        ],
      },
    ]);
    const page = await visit(`${(await serveApi(host)).url}/inbox?workspace=${host.ws.name}#token=${token}`, phone);
    await page.getByText('10 bytes, stored by build').waitFor();
    const changes = page.getByRole('region', { name: 'Changes' });
    expect(await changes.locator('[data-kind=removed]').allTextContents()).toEqual(['-first']);
    expect(await changes.locator('[data-kind=added]').allTextContents()).toEqual([`+${markup}`]);
    await changes.getByText('Not shown: it is binary').waitFor();
    expect(await page.getByText(markup).count()).toBe(3);
    await page.getByText('The text as written').tap();
    await page.getByText('[unused]').waitFor();
    expect(await barriersOn(page)).toEqual([]);

    const saving = page.waitForEvent('download');
    await button(page, 'Download out/a report.html').tap();
    const saved = await saving;
    expect(saved.suggestedFilename()).toBe('a report.html');
    expect(readFileSync(await saved.path(), 'latin1')).toBe('\xff\0<script>');
  });
});
