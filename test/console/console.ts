import { readFileSync } from 'node:fs';
import type { Locator, Page } from 'playwright-core';
import type { EngineOptions } from '../../api/engine.ts';
import { serveApi, token } from '../http/api.ts';
import { useEngine } from '../support/index.ts';
import { useBrowser } from './browser.ts';

/** One engine and one browser for the file. `open` shows a page of the console in the current test's workspace. */
export function useConsole(options?: EngineOptions) {
  const host = useEngine(options);
  const visit = useBrowser();
  async function open(path: string, { secret = token, ...visitOptions } = {}): Promise<Page> {
    const address = new URL(path, (await serveApi(host)).url);
    address.searchParams.set('workspace', host.ws.name);
    return visit(`${address}#token=${secret}`, visitOptions);
  }
  return { host, visit, open };
}

export const tab = (page: Page, name: string) => page.getByRole('tab', { name });
export const details = (page: Page) => page.getByRole('region', { name: 'Details', exact: true });
export const logOf = (page: Page) => page.getByLabel('Lines of the log');

/** Gives the rows of the log that are in view, without their margins. */
export const logRows = (page: Page) =>
  page.locator('.log-line').evaluateAll((rows) => rows.map(({ lastChild }) => lastChild.textContent));

/** Clicks a button, and gives the name and the text of the file that the browser then saves. */
export async function downloadBy(button: Locator) {
  const [file] = await Promise.all([button.page().waitForEvent('download'), button.click()]);
  return { name: file.suggestedFilename(), text: readFileSync(await file.path(), 'utf8') };
}
