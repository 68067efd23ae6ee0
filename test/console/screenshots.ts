// Pictures every page, in both themes and at two widths: `npx tsx test/console/screenshots.ts <folder>`, after a build.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { listen } from '../../api/http/listen.ts';
import { createApp, createEngine } from '../../api/index.ts';
import { launchChromium } from './chromium.ts';
import { settled, showcase, showcaseBodies } from './showcase.ts';

const folder = process.argv[2] ?? 'screenshots';
const viewports = { wide: { width: 1280, height: 860 }, phone: { width: 375, height: 720 } };
const home = mkdtempSync(join(tmpdir(), 'runchart-screenshots-'));
const engine = await createEngine({ home, bodies: showcaseBodies });
const server = await listen(createApp(engine, { token: 'pictures' }), '127.0.0.1', 0);
const browser = await launchChromium();

const paths = await showcase(engine);
for (const [size, viewport] of Object.entries(viewports)) {
  const page = await browser.newPage({ viewport, reducedMotion: 'reduce' });
  await page.goto(`${server.url}/#token=pictures`);
  for (const [name, path] of Object.entries(paths)) {
    await page.goto(`${server.url}/${path}`);
    await settled(page);
    for (const colorScheme of ['light', 'dark'] as const) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: join(folder, `${size}-${colorScheme}-${name}.png`), fullPage: size === 'phone' });
    }
  }
}

await browser.close();
await server.close();
await engine.close();
rmSync(home, { recursive: true });
