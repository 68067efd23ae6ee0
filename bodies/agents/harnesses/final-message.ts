import { hasCode } from '../../../machines/errors.ts';
import { violationsOf } from '../../../machines/json-schema.ts';
import type { Limits } from '../../../machines/limits.ts';
import { parseJsonWithin } from '../../../machines/parse-json.ts';
import type { Assignment } from '../assignment.ts';

const fenced = /^```(?:json)?[^\S\n]*\n([\s\S]*)\n```$/;
const emptyAnswer = "gave an empty answer. Look for the cause in the step's log, or say in the prompt what to answer";

/** Models often put JSON in a Markdown code fence. */
export function withoutFence(text: string): string {
  return fenced.exec(text)?.[1] ?? text;
}

/** Takes an agent's final message as its answer when it submitted none, or explains why the message will not do. */
export function readFinalMessage(
  { schema, mustSubmit, harness }: Assignment,
  words: string,
  limits: Limits,
): { output: unknown } | { problem: string } {
  if (mustSubmit) return { problem: 'ended without calling the tool submit_output, which alone can answer a gate' };
  const text = words.trim();
  // A plain program may do its work in silence, but a model that says nothing has usually failed.
  if (schema === undefined) return text || harness === 'command' ? { output: text } : { problem: emptyAnswer };
  const unanswered = 'did not call the tool submit_output, and';
  try {
    const output = parseJsonWithin(limits, withoutFence(text), 'its answer');
    const violations = violationsOf(schema, output);
    if (violations.length === 0) return { output };
    return { problem: `${unanswered} what it said does not fit the schema: ${violations.join('; ')}` };
  } catch (error) {
    if (hasCode(error, 'limit')) return { problem: `gave too large an answer. ${error.message}` };
    const found = text ? "what it said is not JSON (see the step's log)" : 'said nothing';
    return { problem: `${unanswered} ${found}. The step has an outputSchema, so tell the agent to answer in JSON` };
  }
}
