import { asText, stringsIn } from '../../machines/json.ts';
import { overLimit } from '../../machines/limits.ts';
import { defineBody, outputOf } from '../../runtime/contract/body.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import { StepResult } from '../../runtime/contract/step-result.ts';
import { lint, type RequestConfig, requestConfig } from './config.ts';
import { describeRequest, type HttpResponse, PermanentError } from './message.ts';
import { renderRequest } from './render.ts';
import { excerptOf, readBody } from './response.ts';
import { retryAfterMs } from './retry-after.ts';
import { send } from './send.ts';

/** A server must not be able to hold a run for longer than this with one header. */
const maxRetryAfterMs = 24 * 60 * 60 * 1000;

export const request = defineBody({
  description: 'Sends an HTTP request, and gives the status and body of the response.',
  staysOnNode: false,
  config: requestConfig,
  renders: ({ extras }) => stringsIn([extras.method, extras.url, extras.headers, extras.json, extras.body]),
  lint,
  async run(ctx) {
    try {
      return await execute(ctx);
    } catch (error) {
      if (error instanceof PermanentError) return StepResult.failed(error.message, { retry: false });
      throw error;
    }
  },
});

async function execute(ctx: BodyContext<RequestConfig>): Promise<StepResult> {
  const { request, secrets } = await renderRequest(ctx);
  const response = await send(request, ctx);
  const { status } = response;
  const summary = `${describeRequest(request)} gave ${status}`;
  ctx.log(summary);

  if (status >= 300) {
    const excerpt = await excerptOf(response, secrets);
    return failure(excerpt ? `${summary}: ${excerpt}` : summary, response, ctx.now());
  }
  if (ctx.config.outputKey === undefined) {
    response.discard();
    return StepResult.ok();
  }
  const body = await readBody(response, ctx.limits.outputBytes, ctx.limits);
  if (body === undefined) throw new PermanentError(overLimit('The response', 'outputBytes', ctx.limits));
  // A decoder puts this character in the place of bytes that it cannot read.
  if (asText(body).includes('\uFFFD')) {
    ctx.warn(`The response to ${describeRequest(request)} has bytes that are not text. They appear as U+FFFD.`);
  }
  return StepResult.ok({ mutatedState: outputOf(ctx.config, { status, body }) });
}

/** Decides whether a response outside 2xx may be retried, and how soon. */
function failure(message: string, { status, headers }: HttpResponse, now: number): StepResult {
  const delayMs = retryAfterMs(headers, now);
  if (delayMs !== undefined && delayMs > maxRetryAfterMs) {
    return StepResult.failed(`${message} (Retry-After asks for a wait of more than a day)`, { retry: false });
  }
  // With Retry-After, a 403 is a rate limit and a 413 is temporary.
  const temporaryStatuses = delayMs === undefined ? [408, 429] : [403, 408, 413, 429];
  const retry = status < 400 || status >= 500 || temporaryStatuses.includes(status);
  return StepResult.failed(message, { retry, retryAfterMs: delayMs });
}
