import type { CheckResult } from '../../../machines/check/check.ts';
import type { SavePreview } from '../../../machines/save-preview.ts';
import { hasCode } from '../client/refusal.ts';
import { change, get, request } from '../client/request.ts';
import { path, withQuery } from '../navigation/address.ts';
import { confirmed } from '../shell/confirmation.tsx';
import type { Source, Template } from '../templates/template.ts';

export type Checked = CheckResult & { preview?: SavePreview };

const checkDeadlineMs = 15_000;

/** Normalises text as the editor does, so that a file from Windows does not look changed. */
export function asEdited(text: string): string {
  return text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
}

export async function checkText(id: string | undefined, text: string, signal: AbortSignal): Promise<Checked> {
  const route = withQuery('check', { id, expand: true, preview: true });
  return (await request(route, { method: 'POST', body: text, signal })).json();
}

/** Reads the text that is stored now. It gives null if there is no such template. */
export async function storedText(id: string, signal?: AbortSignal): Promise<string | null> {
  try {
    return asEdited((await get<Source>(path`templates/${id}/source`, signal)).text);
  } catch (error) {
    if (hasCode(error, 'not-found')) return null;
    throw error;
  }
}

/**
 * Saves text under `id`, or under the id that it states. It asks first if that would do more than replace `base`, the
 * text that the edit began with, and gives undefined if the answer is no.
 */
export async function saveTemplate(id: string | undefined, text: string, base: string): Promise<Template | undefined> {
  const deadline = AbortSignal.timeout(checkDeadlineMs);
  const { issues, template, preview } = await checkText(id, text, deadline).catch((error) => {
    throw deadline.aborted ? new Error('The server did not reply.') : error;
  });
  const error = issues.find(({ severity }) => severity === 'error');
  if (!template || !preview) throw new Error(error?.message);

  const stored = await storedText(template.id);
  // If this very text is stored, an earlier save has lost its reply, and nothing is replaced.
  const surprise = stored === text ? undefined : surpriseOf(template.id, id === undefined ? null : base, stored);
  const changes = preview.effects.filter(({ code }) => code !== 'schedule-stays-off');
  const lines = [...(surprise ? [surprise.text] : []), ...changes.map(({ message }) => message)];
  const question = { title: `Save ${template.id}?`, action: 'Save anyway', ...surprise, text: lines.join('\n\n') };
  if (!error && lines.length > 0 && !(await confirmed(question))) return undefined;

  // The server refuses the save if the template has changed again while the user was being asked.
  const conditions = { ifVersion: preview.storedVersion, keepSwitch: true };
  return change(withQuery(path`templates/${template.id}`, conditions), { method: 'PUT', body: text });
}

function surpriseOf(
  id: string,
  expected: string | null,
  stored: string | null,
): Parameters<typeof confirmed>[0] | undefined {
  if (stored === expected) return undefined;
  if (stored === null) {
    const text = 'Saving makes the template again, with new triggers that are on.';
    return { title: `${id} has been deleted`, text, action: 'Make it again' };
  }
  const title = expected === null ? `${id} already exists` : `${id} has changed since you began`;
  return { title, text: 'Saving replaces what is there with your text.', action: 'Replace it' };
}
