import { messageOf, RunchartError } from '../../machines/errors.ts';
import type { Json } from '../../machines/json.ts';
import { parseJson } from '../../machines/parse-json.ts';

/** What the log keeps of a webhook's request. No other header is stored, so no credential is. */
export type WebhookBody = { contentType: string | null; body: string };

const looksLikeJson = (text: string): boolean => /^\s*[{[]/.test(text);

/** JSON, a form whose `payload` field is JSON, or a plain form. `curl -d` labels JSON as a form, too. */
export function parsePayload({ contentType, body }: WebhookBody): Json {
  if (body.trim() === '') return {};
  if (!/^application\/x-www-form-urlencoded\b/i.test(contentType ?? '') || looksLikeJson(body)) {
    return json(body, "The webhook's body is neither a form nor JSON");
  }
  const form = new URLSearchParams(body);
  const payload = form.get('payload');
  if (payload !== null && looksLikeJson(payload)) return json(payload, 'The form\'s field "payload" is not JSON');
  const fields = new Map<string, string[]>();
  for (const [name, value] of form) {
    if (!fields.has(name)) fields.set(name, []);
    fields.get(name)?.push(value);
  }
  return Object.fromEntries(
    [...fields].map(([name, values]) => [name, values.length > 1 ? values : (values[0] ?? '')]),
  );
}

function json(text: string, refusal: string): Json {
  try {
    return parseJson(text);
  } catch (error) {
    throw new RunchartError('invalid-input', `${refusal}: ${messageOf(error)}`);
  }
}
