import { describe, expect, test } from 'vitest';
import { gate, useCli } from '../cli/cli.ts';
import { barriersOn, button, useBrowser } from './browser.ts';
import { findChromium, firstPageBytes } from './chromium.ts';

describe.skipIf(!findChromium())('the address that `serve` prints', () => {
  const cli = useCli();
  const visit = useBrowser();

  test('signs in, loads under 286 KB, and heals after the server is killed', async () => {
    const first = cli.start(['serve', '--port', '0']);
    const address = await first.prints(/(http\S+#token=\S+)/);
    const page = await visit(address, { expectedErrors: /net::ERR_/ });
    const loaded = await firstPageBytes(page);
    expect(loaded).toBeGreaterThan(50_000);
    expect(loaded).toBeLessThan(286_000);

    first.child.kill('SIGKILL');
    await page.getByText('Connection lost').waitFor();
    await cli.start(['serve', '--port', new URL(address).port]).prints(/Listening on/);
    await cli.run('run', cli.file('later', [gate('ask')]));
    await page.getByRole('row', { name: /later/ }).waitFor();
    await page.getByText('Connection lost').waitFor({ state: 'detached' });

    await button(page, 'Sign out').click();
    await page.getByLabel('Token').waitFor();
    expect(await barriersOn(page)).toEqual([]);
  });

  test("the editor warns that a project's file owns a template, also where a new one takes its id", async () => {
    await cli.run('init');
    const address = await cli.start(['serve', '--port', '0']).prints(/(http\S+#token=\S+)/);
    const page = await visit(address.replace('#', 'templates/hello/edit#'));
    await page.getByText(/^This template comes from \S*hello\.yaml/).waitFor();

    await page.goto(new URL('new-template', address).href);
    await page.getByText('No problems found').waitFor();
    await page.locator('.cm-content').press('ControlOrMeta+a');
    await page.keyboard.insertText('{ id: hello, steps: [{ id: say, run: "true" }] }');
    await button(page, 'Save').click();
    await page
      .getByRole('dialog', { name: 'hello already exists' })
      .getByText(/lost when that file changes/)
      .waitFor();
  });
});
