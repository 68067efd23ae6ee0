import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { serveApi, token } from '../http/api.ts';
import { useEngine } from '../support/index.ts';
import { barriersOn, button, link, phone, runIdOf, useBrowser } from './browser.ts';
import { findChromium } from './chromium.ts';
import { networkErrors, throttle } from './network.ts';

const payout = parse(`
type: object
required: [decision]
properties:
  decision: { enum: [approved, rejected] }
if: { properties: { decision: { const: approved } } }
then:
  required: [payee, method]
  properties:
    payee: { $ref: "#/$defs/person" }
    tags: { type: array, items: { type: string } }
    method:
      anyOf:
        - { required: [kind, iban], properties: { kind: { const: bank }, iban: { type: string } } }
        - { required: [kind, cents], properties: { kind: { const: voucher }, cents: { type: integer, minimum: 1 } } }
else:
  required: [reason]
  properties: { reason: { type: string } }
$defs:
  person: { type: object, required: [email], properties: { email: { type: string, format: email } } }
`);

describe.skipIf(!findChromium())("the console's forms", () => {
  const host = useEngine();
  const visit = useBrowser();
  const open = async (path: string, options = {}) =>
    visit(
      `${(await serveApi(host)).url}/${path}${path.includes('?') ? '&' : '?'}workspace=${host.ws.name}#token=${token}`,
      options,
    );
  const gate = { id: 'pay', bodyKey: 'human.gate', outputKey: 'answer' };

  test('on a phone, nested objects, $ref, anyOf and if/then get fields, each with its own error', async () => {
    const approved = await host.runUntilIdle([{ ...gate, outputSchema: payout }]);
    const page = await open('inbox', phone);
    const errorAt = (label: string) =>
      page
        .getByLabel(label, { exact: true })
        .evaluate((input) => document.getElementById(input.getAttribute('aria-describedby'))?.textContent);
    await page.getByLabel('Email').fill('dana');
    await page.getByLabel('Kind of Method').selectOption('Voucher');
    await page.getByLabel('Cents').fill('9007199254740993');
    await button(page, 'Add to Tags').tap();
    await button(page, 'Approve').tap();
    await page.getByText('Nothing was sent. Check Email, Tags 1, Cents.').waitFor();
    expect(await errorAt('Email')).toContain('must have the format "email"');
    expect(await errorAt('Cents')).toContain('cannot be kept exactly');
    expect(await errorAt('Reason')).toBeUndefined();
    expect(await barriersOn(page)).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(phone.viewport.width);

    await page.getByLabel('Email').fill('dana@example.com');
    await page.getByLabel('Cents').fill('1250');
    await page.getByLabel('Tags 1', { exact: true }).fill('<b>late</b>');
    await button(page, 'Approve').tap();
    expect((await host.ws.wait(approved.id)).state.answer).toEqual({
      decision: 'approved',
      payee: { email: 'dana@example.com' },
      method: { kind: 'voucher', cents: 1250 },
      tags: ['<b>late</b>'],
    });

    await page.getByText('Nothing waits for you').waitFor();
    const rejected = await host.start([{ ...gate, outputSchema: payout }]);
    await page.getByLabel('Reason').fill('Paid before');
    await button(page, 'Reject').tap();
    expect((await host.ws.wait(rejected)).state.answer).toEqual({ decision: 'rejected', reason: 'Paid before' });

    await page.getByText('Nothing waits for you').waitFor();
    const unexplained = await host.start([{ ...gate, outputSchema: payout }]);
    await button(page, 'Reject').press('Enter');
    await page.getByText('Nothing was sent. Check Reason.').waitFor();
    expect(await page.getByLabel('Leave this empty').count()).toBe(1);
    await page.getByLabel('Leave this empty').tap();
    expect(await barriersOn(page)).toEqual([]);
    await button(page, 'Reject').tap();
    expect((await host.ws.wait(unexplained)).state.answer).toEqual({ decision: 'rejected', reason: '' });
  });

  test('Run again sends what is on screen: emptied fields, a large integer, and no choice that is gone', async () => {
    const templateWith = (options: string[]) => ({
      id: 'ship',
      inputs: [
        { key: 'note', defaultValue: 'none' },
        { key: 'count', type: 'number', defaultValue: 3 },
        { key: 'channel', type: 'select', options },
        {
          key: 'regions',
          type: 'json',
          defaultValue: ['eu'],
          schema: { type: 'array', items: { enum: ['eu', 'us'] } },
        },
      ],
      steps: [{ id: 'say', run: 'true' }],
    });
    const { id } = await host.run(templateWith(['stable', 'nightly']), { input: { channel: 'nightly', extra: 1 } });
    await host.ws.putTemplate(templateWith(['stable', 'beta']));
    const page = await open(`templates/ship/run?like=${id}`);
    await page.getByLabel('note').fill('');
    await page.getByLabel('count').fill('');
    await page.getByLabel('eu', { exact: true }).uncheck();
    await button(page, 'Start').click();
    await page.getByText('"nightly" is no longer offered').waitFor();
    await page.getByText('would then get its default, 3').waitFor();

    await page.getByLabel('count').fill('9007199254740993');
    await page.getByLabel('channel').selectOption('beta');
    await page.reload();
    await button(page, 'Start').click();
    await page.waitForURL(/\/runs\//);
    const { input } = await host.ws.getRun(runIdOf(page));
    expect(input).toEqual({ note: '', count: '9007199254740993', channel: 'beta', regions: [], extra: 1 });
  });

  test('a typed answer outlasts Back, a 429 and fifty newer gates, and its author hears when its gate closes', async () => {
    const { id, templateId } = await host.runUntilIdle([gate]);
    const page = await open('inbox', { expectedErrors: networkErrors });
    const reason = page.getByLabel('Reason').first();
    await reason.fill('A long thought');
    await link(page, 'Templates').click();
    await page.goBack();
    expect(await reason.inputValue()).toBe('A long thought');

    const mend = await throttle(page, /\/output/);
    await page.route(/\/v1\/runs/, (route) =>
      route.request().method() === 'GET' ? route.fulfill({ status: 429 }) : route.fallback(),
    );
    await button(page, 'Approve').click();
    await page.getByText('too many requests').waitFor();
    await page.getByText('This page may be out of date').waitFor();
    expect(await reason.inputValue()).toBe('A long thought');
    mend();
    await page.unrouteAll();
    await page.getByText('This page may be out of date').waitFor({ state: 'detached' });

    await Promise.all(Array.from({ length: 50 }, async () => host.idle((await host.ws.start(templateId)).id)));
    await button(page, 'Show older gates').waitFor();
    expect(await reason.inputValue()).toBe('A long thought');
    await host.ws.submit(id, 'pay', { decision: 'rejected' }, { actor: 'lee' });
    await page.getByText('lee has answered pay, so what you entered there was not sent.').waitFor();
  });
});
