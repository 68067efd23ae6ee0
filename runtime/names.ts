import { RunchartError } from '../machines/errors.ts';

/** The names of workspaces, templates, events and tasks are stored as indexed text, which limits what they may hold. */
export function isName(value: unknown): value is string {
  return typeof value === 'string' && /^[^\p{Cc}\p{Cs}]{1,200}$/u.test(value);
}

export function checkName(value: unknown, subject: string): string {
  if (isName(value)) return value;
  const found = typeof value === 'string' ? JSON.stringify(value.slice(0, 60)) : value === null ? 'null' : typeof value;
  throw new RunchartError(
    'invalid-input',
    `${subject} must be text of 1 to 200 characters with no control character; found ${found}`,
  );
}

export function isRunId(value: unknown): value is string {
  return typeof value === 'string' && /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.test(value);
}
