import { describe, expect, test } from 'vitest';
import { useCluster, waitFor } from '../workers/cluster.ts';
import { findTemporal } from '../workers/programs.ts';
import { barriersOn, link, stepBox, useBrowser } from './browser.ts';
import { findChromium } from './chromium.ts';
import { details, logOf, tab } from './console.ts';

describe.skipIf(!findChromium() || !findTemporal())('workers in the console', { timeout: 240_000 }, () => {
  const cluster = useCluster();
  const visit = useBrowser();

  test('a step says that it waits for a worker, and then which has it, and the queues are listed', async () => {
    const server = await cluster.serve();
    const run = `echo Training; ${waitFor(cluster.pathOf('never'))}`;
    const id = await server.start({ steps: [{ id: 'train', runsOn: 'gpu', run }] });
    const address = `${server.env.RUNCHART_URL}/runs/${id}?workspace=${server.ws.name}#token=admin-token`;
    const page = await visit(address, { expectedErrors: /status of 503/ });
    await stepBox(page, 'train', 'unclaimed').waitFor();
    await page.getByLabel('Status of the run').getByText('Waiting for a worker').waitFor();
    await page.getByText('No worker of the queue "gpu" has taken it yet').waitFor();
    await link(page, 'a worker').click();
    await page.getByRole('row', { name: 'gpu No worker 1 step' }).waitFor();
    expect(await barriersOn(page)).toEqual([]);

    const worker = await server.worker(['--queue', 'gpu']);
    await page.getByRole('row', { name: `gpu ${worker.id}` }).waitFor();
    await page.goBack();
    await tab(page, 'History').click();
    await details(page).getByText(`train was taken by the worker ${worker.id}`).waitFor();
    await stepBox(page, 'train', 'running').getByText(`On ${worker.id}`).click();
    await logOf(page).getByText('Training').waitFor();
    await server.ws.cancel(id);
    await server.ws.wait(id);

    await cluster.temporal.kill();
    await link(page, 'Runs').first().click();
    await link(page, 'Workers').click();
    await page.getByText(/Temporal at .* cannot be reached/).waitFor();
    expect(await page.getByText('Connection lost').count()).toBe(0);
  });
});
