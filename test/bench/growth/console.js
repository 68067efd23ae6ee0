import { tsImport } from 'tsx/esm/api';
import { listen } from '../../../dist/api/http/listen.js';
import { createApp } from '../../../dist/api/index.js';
import { rounded } from '../figures.js';
import { openEngine, runToEnd } from '../pipelines.js';
import { elapsedMs, percentile } from '../timing.js';

const { firstPageBytes, launchChromium } = await tsImport('../../console/chromium.ts', import.meta.url);
const LANES = 10;

const nap = (i) => ({
  ...{ id: `s${i}`, after: i < LANES ? undefined : `s${i - LANES}` },
  ...{ bodyKey: 'flow.sleep', extras: { durationMs: 200 + (i % 7) * 40 } },
});
const templates = [
  { id: 'many', steps: Array.from({ length: 300 }, (_, i) => nap(i)) },
  { id: 'loud', steps: [{ id: 'log', script: 'seq -f "Line %.0f of a log that goes on for a long time" 100000' }] },
];

/** The times between the frames that the page draws while `work` goes on. */
async function framesDuring(page, title, work) {
  await page.evaluate(() => {
    globalThis.frameTimes = [];
    const note = (time) => globalThis.frameTimes.push(time) && requestAnimationFrame(note);
    requestAnimationFrame(note);
  });
  await work();
  const times = [...new Set(await page.evaluate(() => globalThis.frameTimes))];
  const gaps = times.slice(1).map((time, at) => time - times[at]);
  const detail = `${gaps.length} frames, median ${rounded(percentile(gaps, 0.5))} ms, longest ${rounded(Math.max(...gaps))} ms`;
  return {
    title: `${title}: 95th percentile of a frame`,
    value: percentile(gaps, 0.95),
    unit: ' ms',
    limit: 50,
    detail,
  };
}

export async function measure({ home, databaseUrl }) {
  const engine = await openEngine({ home, databaseUrl, templates });
  const { url, close } = await listen(createApp(engine, { token: 'bench' }), '127.0.0.1', 0);
  const browser = await launchChromium();
  const page = await browser.newPage();

  await page.goto(`${url}/#token=bench`);
  const bytes = await firstPageBytes(page);

  const { id } = await engine.start('many');
  await page.goto(`${url}/runs/${id}`);
  await page.locator('[data-step]').first().waitFor();
  const live = await framesDuring(page, 'Watching a run of 300 steps', () => engine.wait(id));

  const loud = await runToEnd(engine, 'loud');
  const openMs = await elapsedMs(async () => {
    await page.goto(`${url}/runs/${loud.id}?step=log`);
    await page.getByText('Line 100000 of').waitFor();
  });
  await page.getByLabel('Lines of the log').hover();
  const scrolled = await framesDuring(page, 'Scrolling a log of 100,000 lines', async () => {
    for (let turn = 0; turn < 100; turn++) await page.mouse.wheel(0, -5000);
  });
  scrolled.detail += `; it opened in ${rounded(openMs)} ms`;

  await browser.close();
  await close();
  await engine.close();
  const first = { title: "The console's first page", value: bytes / 1000, unit: ' KB', limit: 286 };
  return [{ ...first, detail: 'as transferred, with its font and data' }, live, scrolled];
}
