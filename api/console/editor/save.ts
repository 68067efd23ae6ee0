import type { CheckResult } from '../../../machines/check/check.ts';
import { get, Refusal, request } from '../client/request.ts';
import { path, withQuery } from '../navigation/address.ts';
import { confirmed } from '../shell/confirmation.tsx';
import type { Template } from '../templates/template.ts';

/** Normalises text as the editor does, so that a file from Windows does not look changed. */
export function asEdited(text: string): string {
  return text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
}

export async function checkText(id: string | undefined, text: string, signal?: AbortSignal): Promise<CheckResult> {
  return (await request(withQuery('check', { id, expand: true }), { method: 'POST', body: text, signal })).json();
}

async function storedText(id: string): Promise<string | undefined> {
  try {
    return asEdited((await get<{ text: string }>(path`templates/${id}/source`)).text);
  } catch (error) {
    if (error instanceof Refusal && error.code === 'not-found') return undefined;
    throw error;
  }
}

/**
 * Saves text under `id`, or under the id that it states. It asks first if that would replace anything but `base`,
 * the text that the edit began with, and gives undefined if the answer is no.
 */
export async function saveTemplate(id: string | undefined, text: string, base: string): Promise<Template | undefined> {
  const target = id ?? (await checkText(id, text)).template?.id;
  const stored = target === undefined ? undefined : await storedText(target);
  if (stored !== undefined && (id === undefined || stored !== base)) {
    const title = id === undefined ? `${target} already exists` : `${target} has changed since you began`;
    if (!(await confirmed({ title, text: 'Saving replaces what is there with your text.', action: 'Replace it' })))
      return undefined;
  }
  const [method, route] = id === undefined ? ['POST', 'templates'] : ['PUT', path`templates/${id}`];
  return (await request(route, { method, body: text })).json();
}
