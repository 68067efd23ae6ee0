import axe from 'axe-core';
import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchChromium } from './chromium.ts';

export const phone = { viewport: { width: 375, height: 720 }, isMobile: true, hasTouch: true };

interface Visit extends BrowserContextOptions {
  /** The browser logs each refused request as an error. */
  expectedErrors?: RegExp;
}

/** Opens pages that last for the test, which fails if one logs an error or asks another host for anything. */
export function useBrowser() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());

  return async (address: string, { expectedErrors, ...options }: Visit = {}): Promise<Page> => {
    const context = await browser.newContext({ reducedMotion: 'reduce', ...options });
    const page = await context.newPage();
    const errors: string[] = [];
    page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
    page.on('pageerror', (error) => errors.push(error.message));
    page.on('request', (request) => {
      if (new URL(request.url()).origin !== new URL(address).origin) errors.push(`It asked for ${request.url()}`);
    });
    onTestFinished(async () => {
      await context.close();
      expect(errors.filter((error) => !expectedErrors?.test(error))).toEqual([]);
    });
    await page.goto(address);
    return page;
  };
}

/** What axe finds serious or critical. */
export async function barriersOn(page: Page): Promise<string[]> {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>("axe.run({ resultTypes: ['violations'] })");
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ target, failureSummary }) => `${id} at ${target}: ${failureSummary}`));
}

export const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
export const link = (page: Page, name: string) => page.getByRole('link', { name, exact: true });
export const stepBox = (page: Page, id: string, status: string) =>
  page.locator(`[data-step="${id}"][data-status="${status}"]`);
export const runIdOf = (page: Page) => new URL(page.url()).pathname.split('/').at(-1);
