import { setTimeout as pause } from 'node:timers/promises';
import type { Page } from 'playwright-core';
import { defineBody, type Engine, StepResult } from '../../api/index.ts';
import { until } from '../support/until.ts';
import { sign } from '../triggers/sender.ts';

const release = `# Tests and builds a version, and ships it once a person agrees.
id: release
name: Release
description: Tests, builds and ships a version of the shop, once a person has agreed.
on:
  - manual
  - { webhook: true, events: [push], input: { version: nightly } }
inputs:
  - { key: version, label: Version, required: true, placeholder: 2.4.0 }
  - { key: channel, label: Channel, type: select, options: [stable, beta], defaultValue: stable }
  - { key: migrate, label: Run the migrations, type: boolean, defaultValue: true, helpText: Before traffic moves. }
rules:
  - { step: deploy, requires: { step: decide, route: approved } }
steps:
  - { id: checkout, script: sleep 0.4 && echo 9f3c2ab, outputKey: commit }

  - id: test
    after: checkout
    retryPolicy: { maxAttempts: 2, initialDelayMs: 200 }
    script: |
      for suite in cart checkout invoices pricing refunds search sessions shipping stock taxes users; do
        sleep 0.2
        echo "ok  test/$suite.test.ts ($((RANDOM % 40 + 3)) tests)" >&2
      done
      if [ {{version}} = 2.3.1 ]; then echo "FAIL test/refunds.test.ts: expected 1999 to be 2000" >&2; exit 1; fi
      echo "243 passed"
    outputKey: tests

  - { id: build, after: checkout, script: "sleep 1.3 && echo shop-{{version}}.tgz", outputKey: archive }

  - { id: notes, after: checkout, bodyKey: showcase.writeNotes, outputKey: notes }

  - id: review
    after: [test, build, notes]
    bodyKey: human.gate
    prompt: "Ship {{archive}} to {{channel}}? Tests: {{tests}}."
    outputKey: answer

  - id: decide
    after: review
    bodyKey: pipeline.condition
    extras: { switchKey: answer, cases: [approved, rejected] }

  - { id: deploy, after: decide, route: approved, script: sleep 0.9 && echo live, outputKey: outcome }
  - { id: shelve, after: decide, route: rejected, script: echo shelved, outputKey: outcome }
`;

const refund = `id: refund
name: Refund an order
description: Asks the support team how much of an order to pay back.
inputs: [{ key: order, required: true }]
steps:
  - id: assess
    bodyKey: human.gate
    prompt: "Order {{order}} arrived damaged. What do we pay back?"
    outputKey: refund
    outputSchema:
      type: object
      required: [amount, method]
      properties:
        amount: { type: number, minimum: 0, description: In euros. }
        method: { enum: [card, voucher] }
        note: { type: string, title: Note to the customer }
  - { id: pay, after: assess, script: "echo paid {{refund.amount}}" }
`;

const audit = `id: nightly_audit
name: Nightly audit
description: Scans every service for outdated packages.
on: [manual, { schedule: "0 3 * * *", timezone: Europe/Paris }]
steps:
  - id: list
    script: echo '["api", "shop", "worker"]'
    extras: { parse: json }
    outputKey: services
  - id: scan
    after: list
    bodyKey: flow.callPipeline
    extras: { templateId: scan_service, iterableKey: services, itemKey: service }
`;

const scan = `id: scan_service
name: Scan a service
steps:
  - { id: scan, script: "sleep 0.3 && echo {{service}} is current", outputKey: report }
`;

const backfill = `id: backfill
name: Backfill the search index
steps:
  - { id: index, script: 'for page in $(seq 900); do echo "Indexed page $page of 900"; sleep 2; done' }
`;

const rollout = `id: rollout
name: Regional rollout
inputs:
  - { key: regions, type: json, defaultValue: [eu, us], schema: { type: array } }
steps:
  - { id: test, each: [unit, api, browser], run: "echo {{item}} passed" }
  - id: deploy
    after: test
    each: "{{regions}}"
    as: region
    steps:
      - { id: warm, repeat: { until: round >= 2 }, run: "echo Warming {{region}}, round {{round}}" }
      - { id: go, after: warm, ask: "Send traffic to {{region}}?" }
onFailure:
  - { id: rollback, undoes: deploy, run: echo Rolled back }
finally:
  - { id: report, run: "echo {{$run.status}}" }
`;

export const showcaseBodies = {
  'showcase.writeNotes': defineBody({
    async run(ctx) {
      await pause(1700);
      ctx.addCost({ cents: 14, tokens: 18_240 });
      return StepResult.ok({ mutatedState: { notes: 'Faster search, and refunds to vouchers.' } });
    },
  }),
};

/** Gives an engine a team's morning: runs in every status, gates that wait and deliveries. It gives the pages to see. */
export async function showcase(engine: Engine): Promise<Record<string, string>> {
  for (const text of [release, refund, audit, scan, backfill, rollout]) await engine.putTemplate(text);
  const idle = async (templateId: string, input = {}): Promise<string> =>
    (await engine.wait((await engine.start(templateId, { input })).id, { orSuspended: true })).id;

  const [shipped, failed] = await Promise.all(['2.3.0', '2.3.1'].map((version) => idle('release', { version })));
  await engine.submit(shipped, 'review', { decision: 'approved' }, { actor: 'admin' });
  await until(async () => (await engine.getRun(failed)).finishedAt);
  const parent = (await engine.wait((await engine.start('nightly_audit')).id)).id;
  const [{ token = '' }] = (await engine.listTriggers('release')).items.filter(({ type }) => type === 'webhook');
  const body = '{"ref": "main"}';
  const signature = sign(body, token);
  for (const event of ['ping', 'push']) {
    const headers = { 'X-GitHub-Event': event, 'X-Hub-Signature-256': signature };
    await engine.receiveWebhook(token, new Request('http://localhost/', { method: 'POST', headers, body }));
  }
  await engine.cancel((await engine.listRuns({ templateId: 'release' })).items[0].id);
  await idle('refund', { order: 'A-20417' });
  const blocks = await idle('rollout');
  const running = (await engine.start('backfill')).id;
  const waiting = await idle('release', { version: '2.4.0' });

  return {
    runs: '',
    inbox: 'inbox',
    waiting: `runs/${waiting}`,
    shipped: `runs/${shipped}`,
    failed: `runs/${failed}`,
    running: `runs/${running}?step=index`,
    parent: `runs/${parent}?step=scan`,
    blocks: `runs/${blocks}?step=warm`,
    blocksTemplate: 'templates/rollout',
    templates: 'templates',
    template: 'templates/release',
    launch: 'templates/release/run',
    edit: 'templates/release/edit',
    deliveries: 'deliveries',
    audit: 'audit',
    empty: '?workspace=unused',
  };
}

/** Waits until the page has a heading and no spinner, and has had both for two looks in a row. */
export async function settled(page: Page): Promise<void> {
  let looks = 0;
  await until(async () => {
    const isReady = await page.evaluate(async () => {
      await new Promise(requestAnimationFrame);
      const hiddenStep = document.querySelector('.react-flow__node[style*="hidden"]');
      return document.querySelector('h1') && !document.querySelector('[role=progressbar]') && !hiddenStep;
    });
    looks = isReady ? looks + 1 : 0;
    return looks === 2;
  });
}
