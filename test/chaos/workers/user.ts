import { hasEnded } from '../../../machines/run.ts';
import type { Client } from '../client.ts';
import type { Message, Receipt } from '../evidence.ts';
import type { Random } from '../random.ts';
import type { Execution } from './evidence.ts';
import { templates } from './templates.ts';

const POLL_MS = 1000;

/** Starts one run, approves or cancels it as its template asks, and stays until it has ended. */
export async function playUser(client: Client, receipt: Receipt, random: Random, executions: () => Execution[]) {
  const { key, templateId } = receipt;
  const { cancelAt } = templates.find(({ id }) => id === templateId);
  const { id } = await client.insist({
    method: 'POST',
    path: '/v1/runs',
    json: { templateId, input: { key, seconds: random.between(2, 25) / 10 } },
    headers: { 'idempotency-key': key },
    expected: [200, 201],
  });
  receipt.runId = id;

  /** The approval names what the gate showed, so the state tells which question it answered. */
  async function approve({ prompt, opening }: { prompt: string; opening: string }) {
    const message: Message = { value: prompt, outcome: 'unknown' };
    receipt.answers.push(message);
    // A worker may be lost while the user thinks.
    await client.pause(random.between(0, 4000));
    const reply = await client.attempt({
      method: 'POST',
      path: `/v1/runs/${id}/steps/gate/output?opening=${encodeURIComponent(opening)}`,
      json: { decision: 'approved', reason: prompt },
      expected: [200, 409],
    });
    if (reply) message.outcome = reply.status === 200 ? 'acknowledged' : 'refused';
  }

  async function cancel() {
    await client.pause(random.between(0, 3000));
    const path = `/v1/runs/${id}/cancel`;
    await client.insist({ method: 'POST', path, json: { keepHandlers: true }, expected: [200, 409] });
  }

  for (let hasCancelled = false; ; await client.pause(POLL_MS)) {
    const run = await client.getRun(id);
    if (hasEnded(run.status)) return;
    const question = run.steps.find((step) => step.id === 'gate')?.waitingFor;
    if (question) await approve(question);
    if (!hasCancelled && executions().some(({ runId, step }) => runId === id && step === cancelAt)) {
      await cancel();
      hasCancelled = true;
    }
  }
}
