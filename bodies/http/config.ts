import { z } from 'zod';
import { stringsIn } from '../../machines/json.ts';
import { placeholdersIn } from '../../machines/placeholders.ts';
import type { ConfigProblem } from '../../machines/template/declaration.ts';
import { recordOf, scalar } from '../config-fields.ts';

const headerName = /^[\w!#$%&'*+.^`|~-]+$/;

export const requestConfig = z.object({
  extras: z.object({
    url: z.string().min(1).describe('An http or https address. Each value in it is encoded as one component.'),
    method: z.string().nullish().describe('Default POST with `json` or `body`, else GET.'),
    headers: recordOf(scalar).nullish().describe('A value may name a secret of the template as {{$secret.NAME}}.'),
    json: z.unknown().optional().describe('Sent as JSON. Text that is one placeholder becomes its value, of any type.'),
    body: z
      .union([scalar, recordOf(z.unknown())], { error: "expected text, or an object of a form's fields" })
      .nullish()
      .describe('Text is sent as text, and an object as a form.'),
  }),
});

export type RequestConfig = z.infer<typeof requestConfig>;

export function lint({ extras }: RequestConfig): ConfigProblem[] {
  const problems: ConfigProblem[] = [];
  const refuse = (code: ConfigProblem['code'], message: string, ...path: string[]): void => {
    problems.push({ severity: 'error', code, message, path: ['extras', ...path] });
  };
  if (extras.json !== undefined && extras.body !== undefined && extras.body !== null) {
    refuse('schema', 'A request has either extras.json or extras.body.', 'body');
  }
  if (!/^https?:\/\//i.test(extras.url)) {
    const advice = 'A value is encoded as one component, so it cannot give the whole address.';
    refuse(
      'schema',
      `extras.url must start with http:// or https://.${extras.url.startsWith('{{') ? ` ${advice}` : ''}`,
      'url',
    );
  }
  for (const name of Object.keys(extras.headers ?? {})) {
    if (!headerName.test(name)) refuse('schema', `${JSON.stringify(name)} cannot be a header's name.`, 'headers', name);
  }
  for (const field of ['method', 'url', 'json', 'body'] as const) {
    const placeholders = stringsIn(extras[field]).flatMap(placeholdersIn);
    if (placeholders.some(({ source }) => source === 'secret')) {
      refuse('unsafe-placeholder', `A secret can stand in extras.headers only, and extras.${field} names one.`, field);
    }
  }
  return problems;
}
