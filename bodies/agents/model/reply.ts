// Gets one whole reply from a model, and tries again where the provider is busy or down.
import { setTimeout as sleep } from 'node:timers/promises';
import { APICallError, jsonSchema, type LanguageModel, type ModelMessage, Output, streamText } from 'ai';
import { messageOf } from '../../../machines/errors.ts';
import type { JsonObject } from '../../../machines/json.ts';
import { overLimit } from '../../../machines/limits.ts';
import { retryAfterMs } from '../../http/retry-after.ts';
import type { Job } from '../harnesses/job.ts';
import { providerOptions } from './provider.ts';

export interface Question extends Pick<Job, 'log' | 'meter' | 'limits' | 'signal' | 'touch'> {
  model: LanguageModel;
  maxOutputTokens: number | undefined;
  /** The reply must be a JSON object that fits this schema. */
  schema: JsonObject | undefined;
}

const maxRequests = 4;
const firstDelayMs = 1000;
/** A longer wait is left to the step's `retryPolicy`, because a waiting body holds a worker slot. */
const maxDelayMs = 10 * 60_000;

/** Returns the text of the model's reply. An error's message goes on from "The agent "x" …". */
export async function getReply(question: Question, messages: ModelMessage[]): Promise<string> {
  const { signal, log, touch } = question;
  for (let request = 1; ; request++) {
    try {
      return await streamReply(question, messages);
    } catch (error) {
      signal.throwIfAborted();
      if (!APICallError.isInstance(error)) throw error;
      const { statusCode = 0, responseHeaders } = error;
      const delayMs = retryAfterMs(new Headers(responseHeaders), Date.now()) ?? firstDelayMs * 2 ** (request - 1);
      const isTransient = statusCode === 429 || statusCode >= 500;
      if (!isTransient || request === maxRequests || delayMs > maxDelayMs)
        throw new Error(describe(error), { cause: error });
      log.note(`got status ${statusCode} from its model, and asks again in ${Math.ceil(delayMs / 1000)} s`);
      touch();
      await sleep(delayMs, undefined, { signal }).catch(() => signal.throwIfAborted());
    }
  }
}

function describe({ statusCode, message, url }: APICallError): string {
  const { host } = new URL(url);
  if (statusCode === undefined) return `could not reach its model at ${host}: ${message}. Check its harness's baseUrl`;
  if (statusCode < 300) return `got a reply from ${host} that broke off or could not be read: ${message}`;
  const remedies: Record<number, string> = {
    401: ". Check the key in its harness's first secret",
    404: ". Check its harness's model and baseUrl",
  };
  return `got status ${statusCode} from its model at ${host}: ${message.slice(0, 2000)}${remedies[statusCode] ?? ''}`;
}

const endings: Record<string, string> = {
  length: "was cut off at its model's limit of output tokens. Raise its harness's maxOutputTokens, or ask for less",
  'content-filter': 'was refused an answer by its model',
};

async function streamReply(question: Question, messages: ModelMessage[]): Promise<string> {
  const { model, maxOutputTokens, schema, log, meter, limits, touch } = question;
  const done = new AbortController();
  const { fullStream } = streamText({
    model,
    messages,
    maxOutputTokens,
    providerOptions,
    output: schema && Output.object({ schema: jsonSchema(schema) }),
    maxRetries: 0,
    abortSignal: AbortSignal.any([question.signal, done.signal]),
    // Errors arrive in the stream. Without this, the SDK would print them too.
    onError() {},
  });
  let text = '';
  let bytes = 0;
  let ending = 'other';
  try {
    for await (const part of fullStream) {
      touch();
      if (part.type === 'error') throw APICallError.isInstance(part.error) ? part.error : streamError(part.error);
      if (part.type === 'finish') {
        meter.add('model', { inputTokens: part.totalUsage.inputTokens, outputTokens: part.totalUsage.outputTokens });
        ending = part.finishReason;
      }
      if (part.type !== 'text-delta') continue;
      log.print(part.text, 'stdout');
      text += part.text;
      bytes += Buffer.byteLength(part.text);
      if (bytes > limits.outputBytes) throw new Error(`was stopped. ${overLimit('Its reply', 'outputBytes', limits)}`);
    }
  } finally {
    done.abort();
  }
  question.signal.throwIfAborted();
  if (ending !== 'stop') throw new Error(endings[ending] ?? 'got a reply that ended before its model had finished');
  return text;
}

function streamError(cause: unknown): Error {
  return new Error(`got an error from its model: ${messageOf(cause)}`, { cause });
}
