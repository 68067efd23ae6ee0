import { z } from 'zod';
import { isObject, type Json } from '../../machines/json.ts';
import { overLimit } from '../../machines/limits.ts';
import { placeholdersIn } from '../../machines/placeholders.ts';
import type { ConfigProblem } from '../../machines/template/declaration.ts';
import { defineBody, outputOf } from '../../runtime/contract/body.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import { StepResult } from '../../runtime/contract/step-result.ts';
import { recordOf, scalar } from '../config-fields.ts';
import { headerName, renderRequest } from './render.ts';
import { describeRequest, excerptOf, readBody } from './response.ts';
import { RequestRefusal, send } from './send.ts';

const config = z.object({
  extras: z.object({
    url: z.string().min(1).describe('An http or https address. Each value in it is encoded as one component.'),
    method: z.string().nullish().describe('Default POST with `json` or `body`, else GET.'),
    headers: recordOf(scalar).nullish().describe('A value may name a secret of the template as {{$secret.NAME}}.'),
    json: z.unknown().optional().describe('Sent as JSON. Text that is one placeholder becomes its value, of any type.'),
    body: scalar.nullish().describe('Sent as text.'),
  }),
});

export type RequestConfig = z.infer<typeof config>;

export const request = defineBody({
  description: 'Sends an HTTP request, and gives the status and body of the response.',
  config,
  renders: ({ extras }) => textsIn([extras.method, extras.url, extras.headers, extras.json, extras.body]),
  lint,
  async run(ctx) {
    try {
      return await exchange(ctx);
    } catch (error) {
      if (error instanceof RequestRefusal) return StepResult.failed(error.message, { retry: false });
      throw error;
    }
  },
});

async function exchange(ctx: BodyContext<RequestConfig>): Promise<StepResult> {
  const { request, secrets } = renderRequest(ctx);
  const response = await send(request, ctx.signal);
  const { status } = response;
  const summary = `${describeRequest(request)} gave ${status}`;
  ctx.log(summary);

  if (!response.ok) {
    const excerpt = await excerptOf(response, secrets);
    const retry = status < 400 || status >= 500 || status === 408 || status === 429;
    return StepResult.failed(excerpt ? `${summary}: ${excerpt}` : summary, { retry });
  }
  if (ctx.config.outputKey === undefined) {
    await response.body?.cancel();
    return StepResult.ok();
  }
  const body = await readBody(response, ctx.limits.outputBytes);
  if (body === undefined) throw new RequestRefusal(overLimit('The response', 'outputBytes', ctx.limits));
  return StepResult.ok({ mutatedState: outputOf(ctx.config, { status, body }) });
}

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return Array.isArray(value) || isObject(value) ? Object.values<Json>(value).flatMap(textsIn) : [];
}

function lint({ extras }: RequestConfig): ConfigProblem[] {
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
    const placeholders = textsIn(extras[field]).flatMap(placeholdersIn);
    if (placeholders.some(({ source }) => source === 'secret')) {
      refuse('unsafe-placeholder', `A secret can stand in extras.headers only, and extras.${field} names one.`, field);
    }
  }
  return problems;
}
