import type { ReactNode } from 'react';
import { Notice } from '../ui/notice.tsx';
import { type Field, faultyFields } from './form-field.ts';

/** Names the fields that keep a form from being sent. Each shows its own problem. */
export function Problems({ fields }: { fields: readonly Field[] }): ReactNode {
  const labels = faultyFields(fields).map(({ label }) => label);
  return labels.length > 0 && <Notice tone="bad">Nothing was sent. Check {[...new Set(labels)].join(', ')}.</Notice>;
}

/** Moves the focus to the first field with a problem, once the form has been drawn with its problems. */
export function focusFirstProblem(form: HTMLElement | null): void {
  requestAnimationFrame(() => form?.querySelector<HTMLElement>('[aria-invalid=true], [data-invalid=true]')?.focus());
}
