import { type EngineOptions, StepResult } from 'runchart';
import { expect, test } from 'vitest';
import { useEngine } from '../support/index.ts';

const host = useEngine();

/** These bodies declare no extras, so a template is stored with any value for them, as version 0.1.0 stored it. */
const lenient: EngineOptions = {
  bodies: {
    'human.gate': { outputKey: 'approval_decision', asksForAnswer: true, run: () => StepResult.suspendUntilAnswer() },
    'pipeline.condition': () => StepResult.route('approve'),
  },
};

const template = (extras: object = {}) => ({
  id: 'noted',
  steps: [
    { id: 'ask', bodyKey: 'human.gate', extras: { show: ['summary'] } },
    {
      id: 'decide',
      after: 'ask',
      bodyKey: 'pipeline.condition',
      extras: { switchKey: 'approval_decision', cases: ['approve'], exact: 'yes', ...extras },
    },
  ],
});

test('a stored template still ignores a value that does not fit an extra which its body has since gained', async () => {
  await host.restart(lenient);
  const waiting = await host.runUntilIdle(template());
  await host.restart();
  const later = await host.idle((await host.ws.start('noted')).id);

  for (const { id } of [waiting, later]) {
    await host.ws.submit(id, 'ask', { decision: 'approved' });
    expect(await host.ws.wait(id)).toMatchObject({ status: 'completed', state: { decide_route: 'approve' } });
  }
  await expect(host.ws.putTemplate(template())).rejects.toMatchObject({ code: 'invalid-template' });
});

test('any other extra that does not fit still fails its step', async () => {
  await host.restart(lenient);
  const { id } = await host.runUntilIdle(template({ default: [] }));
  await host.restart();
  await host.ws.submit(id, 'ask', { decision: 'approved' });
  expect((await host.ws.wait(id)).error).toContain('does not accept its config. extras.default');
});
