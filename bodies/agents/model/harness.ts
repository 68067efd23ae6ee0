// The `model` harness: one prompt goes to a model's API, with no tools and no folder. It is loaded on first use.
import type { ModelMessage } from 'ai';
import { hasCode, messageOf } from '../../../machines/errors.ts';
import { isObject, type Json, type JsonObject } from '../../../machines/json.ts';
import { violationsOf } from '../../../machines/json-schema.ts';
import type { Limits } from '../../../machines/limits.ts';
import { parseJsonWithin } from '../../../machines/parse-json.ts';
import type { JsonSchema } from '../../../machines/template/model.ts';
import { withoutFence } from '../harnesses/final-message.ts';
import type { Job } from '../harnesses/job.ts';
import { maxAnswers, offSchemaRemedy } from '../tools/answer.ts';
import { openModel } from './provider.ts';
import { getReply } from './reply.ts';
import type { ModelSettings } from './settings.ts';

export interface ModelJob extends Pick<Job, 'assignment' | 'log' | 'meter' | 'limits' | 'signal' | 'touch'> {
  settings: ModelSettings;
  apiKey: string | undefined;
  /** These are the prompts and replies of the conversation that the step continues. */
  earlier: readonly { prompt: string; reply: string }[];
}

export async function runModel(job: ModelJob): Promise<{ output: unknown }> {
  const { assignment, settings, log } = job;
  const { prompt, schema } = assignment;
  const question = {
    ...job,
    model: await openModel(settings, job.apiKey),
    maxOutputTokens: settings.maxOutputTokens,
    schema: schema === undefined ? undefined : asObjectSchema(schema),
  };
  const messages = job.earlier.flatMap((turn) => [user(turn.prompt), assistant(turn.reply)]).concat(user(prompt));
  for (let answers = 1; ; answers++) {
    const reply = (await getReply(question, messages)).trim();
    if (reply === '') throw new Error('got an empty reply from its model, which may have refused to answer');
    if (schema === undefined) return { output: reply };
    const answer = readAnswer(reply, schema, job.limits);
    if ('output' in answer) return answer;
    log.note(`gave an answer that does not fit its schema: ${answer.problem}`);
    if (answers === maxAnswers) {
      throw new Error(
        `gave ${maxAnswers} answers that do not fit the schema. The last: ${answer.problem}. ${offSchemaRemedy}`,
      );
    }
    messages.push(assistant(reply), user(`That answer does not fit its schema: ${answer.problem}. Correct it.`));
  }
}

const user = (content: string): ModelMessage => ({ role: 'user', content });
const assistant = (content: string): ModelMessage => ({ role: 'assistant', content });

function describesObject(schema: JsonSchema): schema is JsonObject {
  return isObject(schema) && schema.type === 'object';
}

/** Providers take only the schema of an object, so any other is asked for under the key `output`. */
function asObjectSchema(schema: JsonSchema): JsonObject {
  if (describesObject(schema)) return schema;
  // References point to the root, so the definitions must stay there.
  const { $schema, $defs, definitions, ...output } = isObject(schema) ? schema : ({} as JsonObject);
  return {
    type: 'object',
    properties: { output },
    required: ['output'],
    additionalProperties: false,
    ...($defs && { $defs }),
    ...(definitions && { definitions }),
  } as JsonObject;
}

function readAnswer(reply: string, schema: JsonSchema, limits: Limits): { output: Json } | { problem: string } {
  let parsed: Json;
  try {
    parsed = parseJsonWithin(limits, withoutFence(reply), 'it');
  } catch (error) {
    if (hasCode(error, 'limit')) return { problem: error.message };
    return { problem: `it is not JSON (${messageOf(error)})` };
  }
  // A server that ignores the requested format may give the bare value, which is as good.
  const isWrapped = !describesObject(schema) && isObject(parsed) && Object.keys(parsed).join() === 'output';
  const output = isWrapped ? ((parsed as JsonObject).output ?? null) : parsed;
  const violations = violationsOf(schema, output);
  return violations.length === 0 ? { output } : { problem: violations.join('; ') };
}
