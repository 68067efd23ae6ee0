import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createClient } from '../../api/http/client.ts';
import { untilFile, useCli } from '../cli/cli.ts';
import { barriersOn, button, link, stepBox, useBrowser } from '../console/browser.ts';
import { findChromium } from '../console/chromium.ts';
import { freshFolder, freshStore, stepOf, until } from '../support/index.ts';
import { findNginx, freePort, startNginx } from './nginx.ts';
import { startProvider } from './provider.ts';

describe.skipIf(!findChromium() || !findNginx())('two nodes behind nginx, under a prefix', () => {
  const cli = useCli();
  const visit = useBrowser();

  test('a member of the group signs in, follows the log and approves; outsiders cannot; signing out ends it everywhere', async () => {
    const port = await freePort();
    const publicUrl = `http://127.0.0.1:${port}/pipelines`;
    const { oidc } = await startProvider(publicUrl);
    const { databaseUrl } = await freshStore();
    writeFileSync(join(cli.cwd, 'runchart.yaml'), JSON.stringify({ databaseUrl, publicUrl, auth: { oidc } }));
    const env = { RUNCHART_TOKEN: 't', TEST_CLIENT_SECRET: process.env.TEST_CLIENT_SECRET };
    const nodes = await Promise.all(
      [1, 2].map(() => cli.start(['serve', '--port', '0'], env).prints(/Listening on (\S+)/)),
    );
    onTestFinished(startNginx(freshFolder(), port, nodes));
    await until(() =>
      fetch(`${publicUrl}/healthz`).then(
        ({ ok }) => ok,
        () => false,
      ),
    );

    const admin = createClient({ url: publicUrl, token: 't' }, undefined);
    const script = `echo First line; ${untilFile('more')}; echo Second line; ${untilFile('done')}`;
    const review = {
      id: 'review',
      after: 'build',
      bodyKey: 'human.gate',
      outputKey: 'review',
      extras: { approvers: ['group:sre'] },
    };
    await admin.putTemplate({ id: 'ship', cwd: cli.cwd, steps: [{ id: 'build', script }, review] });
    const { id } = await admin.start('ship');

    const answering = new Set<string>();
    async function signIn(person: string) {
      const expectedErrors = /status of 40[134]|It asked for http:\/\/localhost/;
      const page = await visit(`${publicUrl}/runs/${id}`, { expectedErrors });
      page.on('response', (response) => response.url().includes('/v1/') && answering.add(response.headers()['x-node']));
      await button(page, 'Continue with single sign-on').click();
      await link(page, person).click();
      return page;
    }

    const dana = await signIn('dana');
    await stepBox(dana, 'build', 'running').click();
    expect(dana.url()).toContain(`${publicUrl}/runs/${id}`);
    await dana.getByLabel('Lines of the log').getByText('First line').waitFor();
    cli.touch('more');
    await dana.getByLabel('Lines of the log').getByText('Second line').waitFor();
    cli.touch('done');

    const guest = await signIn('guest');
    await guest.getByText('guest@example.com is in no group that may use this server').waitFor();
    expect(guest.url()).toBe(`${publicUrl}/`);
    expect(await barriersOn(guest)).toEqual([]);

    // Omar has the scope to approve, but is not one of this gate's approvers.
    const omar = await signIn('omar');
    await button(omar, 'Approve').click();
    await omar.getByText(/Only .*group:sre.* may answer "review"/).waitFor();
    expect(stepOf(await admin.getRun(id), 'review').status).toBe('suspended');

    await button(dana, 'Approve').click();
    await stepBox(dana, 'review', 'completed').waitFor();
    const answers = (await admin.listAudit({ operation: 'submit' })).items.map(({ actor, outcome }) => [
      actor,
      outcome,
    ]);
    expect(answers).toEqual([
      ['dana@example.com', 'done'],
      ['omar@example.com', 'refused'],
    ]);

    const cookies = await dana.context().cookies(`${publicUrl}/`);
    const headers = { Cookie: cookies.map(({ name, value }) => `${name}=${value}`).join('; ') };
    const onEachNode = () => Promise.all(nodes.map(async (url) => (await fetch(`${url}/v1/me`, { headers })).status));
    expect(await onEachNode()).toEqual([200, 200]);
    const otherTab = await dana.context().newPage();
    await otherTab.goto(`${publicUrl}/inbox`);
    await otherTab.getByText('dana@example.com').waitFor();
    await button(otherTab, 'Sign out').click();
    for (const tab of [otherTab, dana]) await button(tab, 'Continue with single sign-on').waitFor();
    expect(await onEachNode()).toEqual([401, 401]);
    expect([...answering]).toEqual(expect.arrayContaining(nodes.map((url) => new URL(url).host)));
  });
});
