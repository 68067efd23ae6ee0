import { violationsOf } from '../../../machines/json-schema.ts';
import { parseJson } from '../../../machines/parse-json.ts';
import type { Assignment } from '../assignment.ts';

const fenced = /^```(?:json)?\s*\n([\s\S]*)\n```$/;

/** Models often put JSON in a Markdown code fence. */
export function withoutFence(text: string): string {
  return fenced.exec(text)?.[1] ?? text;
}

/** Takes an agent's final message as its answer when it submitted none, or explains why the message will not do. */
export function readFinalMessage(
  { schema, mustSubmit }: Assignment,
  words: string,
): { output: unknown } | { problem: string } {
  if (mustSubmit) return { problem: 'ended without calling the tool submit_output, which alone can answer a gate' };
  const text = words.trim();
  if (schema === undefined) return { output: text };
  const unanswered = 'did not call the tool submit_output, and';
  try {
    const output = parseJson(withoutFence(text));
    const violations = violationsOf(schema, output);
    if (violations.length === 0) return { output };
    return { problem: `${unanswered} what it said does not fit the schema: ${violations.join('; ')}` };
  } catch {
    const found = text ? "what it said is not JSON (see the step's log)" : 'said nothing';
    return { problem: `${unanswered} ${found}. The step has an outputSchema, so tell the agent to answer in JSON` };
  }
}
