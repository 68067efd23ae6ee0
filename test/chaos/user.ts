import { hasEnded } from '../../machines/run.ts';
import { type Client, PAUSE_MS } from './client.ts';
import type { Message, Receipt } from './evidence.ts';
import type { Random } from './random.ts';

/** Starts one run, gives it what it waits for, and notes in the receipt what was acknowledged. */
export async function playUser(client: Client, receipt: Receipt, random: Random) {
  const { key, templateId } = receipt;
  const input = {
    key,
    lane: `lane${random.between(0, 3)}`,
    workMs: random.between(10, 150),
    sleepMs: random.between(100, 3000),
  };
  const { id } = await client.insist({
    method: 'POST',
    path: '/v1/runs',
    json: { templateId, input },
    headers: { 'idempotency-key': key },
    expected: [200, 201],
  });
  receipt.runId = id;

  /** Every try has a value of its own, so that the state shows which of them counted. */
  async function post(messages: Message[], path: string, wrap: (value: string) => unknown, accepted: number) {
    const message: Message = { value: `${key}.${messages.length}`, outcome: 'unknown' };
    messages.push(message);
    const json = wrap(message.value);
    const reply = await client.attempt({
      method: 'POST',
      path: `/v1/runs/${id}/${path}`,
      json,
      expected: [accepted, 409],
    });
    if (reply) message.outcome = reply.status === accepted ? 'acknowledged' : 'refused';
    return message.outcome;
  }

  // What was acknowledged is never sent again, so a run that loses it never ends.
  async function sendEvent() {
    // Some events come before the step waits, and some after.
    await client.pause(random.between(0, 800));
    let outcome: Message['outcome'];
    do outcome = await post(receipt.events, 'events', (data) => ({ type: 'ping', data }), 202);
    while (outcome === 'unknown');
  }

  async function answerGate() {
    const answer = () => post(receipt.answers, 'steps/ask/output', (value) => value, 200);
    for (;;) {
      await client.pause(random.between(PAUSE_MS, 800));
      const run = await client.getRun(id);
      const { status } = run.steps.find((step) => step.id === 'ask');
      if (status === 'completed' || hasEnded(run.status)) return;
      // Two people answer at once, through different nodes.
      if (status === 'suspended' && (await Promise.all([answer(), answer()])).includes('acknowledged')) return;
    }
  }

  if (templateId === 'gate') await answerGate();
  if (templateId === 'events') await sendEvent().then(sendEvent);
}
