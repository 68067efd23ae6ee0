import { describe, expect, test } from 'vitest';
import { useCli } from '../cli/cli.ts';
import { barriersOn, button, useBrowser } from '../console/browser.ts';
import { findChromium } from '../console/chromium.ts';
import { serveApi } from '../http/api.ts';
import { freshRepo } from '../spaces/repositories.ts';
import { useEngine } from '../support/index.ts';
import { review } from './gates.ts';

const host = useEngine();
const markdown =
  '**Plan** <script>console.error(1)</script> ![logo](http://127.0.0.1:1/a.png) [go](javascript:alert(1))';

async function waitAtReview(): Promise<string> {
  await host.ws.putRepo({ id: 'app', path: freshRepo() });
  const steps = [
    { id: 'code', checkout: 'app' },
    { id: 'change', after: 'code', run: "printf 'second \\033[2J\\n' >file.txt" },
    review({ after: 'change', quorum: 2, show: [{ markdown }, 'diff'] }),
  ];
  return (await host.runUntilIdle(steps, { actor: 'sam' })).id;
}

describe('the command line', () => {
  const cli = useCli();

  test('shows the diff and the votes, and counts one person once', async () => {
    const id = await waitAtReview();
    const { url } = await serveApi(host);
    const { token } = await host.ws.createToken({ name: 'dana', scopes: ['approve'] });
    const approve = () => cli.start(['approve', id, 'review'], { RUNCHART_URL: url, RUNCHART_TOKEN: token }).ended;
    const { code, stderr } = await approve();
    expect(stderr).toMatch(
      /1 file has changed since \w{12}\n\n {2}file.txt \(modified\)\n.*\n {2}-first\n.*\n {2}\+second \\u001b\[2J/,
    );
    expect([code, stderr]).toEqual([3, expect.stringContaining('It has 1 of 2 approvals, from dana.')]);
    expect(await approve()).toMatchObject({ code: 2, stderr: expect.stringContaining('dana has already approved') });
  });
});

describe.skipIf(!findChromium())('the console', () => {
  const visit = useBrowser();

  test('shows the diff, the votes, and Markdown with no HTML or images', async () => {
    const id = await waitAtReview();
    const { url } = await serveApi(host);
    const { token } = await host.ws.createToken({ name: 'dana', scopes: ['approve'] });
    const page = await visit(`${url}/runs/${id}?workspace=${host.ws.name}#token=${token}`);
    await page.locator('.markdown strong').getByText('Plan').waitFor();
    expect(await page.locator('.markdown :is(script, img, a)').count()).toBe(0);
    expect(await page.locator('.diff-line[data-kind=removed]').allTextContents()).toEqual(['-first']);
    expect(await barriersOn(page)).toEqual([]);
    await button(page, 'Approve').click();
    const votes = page.getByRole('list', { name: 'Approvals' });
    await votes.getByText('1 of 2 approvals').waitFor();
    expect(await votes.getByRole('listitem').allTextContents()).toEqual(['1 of 2 approvals', 'dana', '1 more needed']);
  });
});
