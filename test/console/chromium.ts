import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Browser, Page } from 'playwright-core';

export const noChromium = "Chromium is not on the PATH. Debian's package is called chromium.";

export function findChromium(): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders.map((folder) => join(folder, 'chromium')).find(existsSync);
}

export async function launchChromium(): Promise<Browser> {
  const executablePath = findChromium();
  if (!executablePath) throw new Error(noChromium);
  const { chromium } = await import('playwright-core');
  return chromium.launch({ executablePath, args: ['--disable-gpu'] });
}

/** Waits until the first page of an empty workspace has loaded whole, and gives the bytes that were transferred. */
export async function firstPageBytes(page: Page): Promise<number> {
  await page.getByText('No runs yet').waitFor();
  await page.locator('option[value=pr_review]').waitFor({ state: 'attached' });
  return page.evaluate(async () => {
    await document.fonts.ready;
    return performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0);
  });
}
