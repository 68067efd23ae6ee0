import { createHmac } from 'node:crypto';

export const form = { 'Content-Type': 'application/x-www-form-urlencoded' };

export function sign(body: string | Uint8Array, secret: string): string {
  return `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
}

/** Sends as GitHub does, signed with the webhook's token. What is not text or bytes goes as JSON. */
export async function deliver(hook: { url: string; token: string }, payload: unknown, headers: object = {}) {
  const body = typeof payload === 'string' || payload instanceof Uint8Array ? payload : JSON.stringify(payload);
  const response = await fetch(hook.url, {
    method: 'POST',
    body,
    headers: { 'Content-Type': 'application/json', 'X-Hub-Signature-256': sign(body, hook.token), ...headers },
  });
  return { status: response.status, body: await response.json() };
}

export function asForm(payload: unknown): string {
  return new URLSearchParams({ payload: JSON.stringify(payload) }).toString();
}
