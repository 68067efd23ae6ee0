import { RunchartError } from '../../../machines/errors.ts';
import { toJson } from '../../../machines/json.ts';
import { violationsOf } from '../../../machines/json-schema.ts';
import type { JsonSchema } from '../../../machines/template/model.ts';
import { type AgentRunner, requireOpen } from '../agent-runner.ts';
import type { StepTask } from '../store/task-store.ts';

export const maxAnswers = 3;
export const offSchemaRemedy = 'Say in the prompt what the answer must hold, or loosen the outputSchema';

/** Completes a task with its agent's answer, or throws all that is wrong with it. */
export async function submitAnswer(runner: AgentRunner, task: StepTask, given: unknown): Promise<string> {
  requireOpen(task);
  const { store, limits } = runner;
  const agentProcess = runner.processes.get(task.id);
  const output = toJson(given, 'output', limits);
  const schema = task.request?.schema as JsonSchema | undefined;
  const isEmpty = task.request?.harness === 'acp' && typeof output === 'string' && output.trim() === '';
  const withoutSchema = isEmpty ? ['output must not be empty'] : [];
  const violations = schema === undefined ? withoutSchema : violationsOf(schema, output);
  if (violations.length === 0) {
    await (agentProcess ? agentProcess.answerWith(output) : store.end(task, { output }));
    return 'The answer is accepted, and the task is done. Do no more work on it.';
  }

  const left = maxAnswers - (await store.countRefusedAnswer(task));
  const found = violations.join('; ');
  agentProcess?.log.note(`submitted an answer that does not fit its schema: ${found}`);
  if (left <= 0) {
    const who = task.assignee === null ? 'The task was given' : `The agent "${task.assignee}" gave`;
    const error = `${who} ${maxAnswers} answers that do not fit the schema. The last: ${found}. ${offSchemaRemedy}`;
    await runner.endUnlessEnded(task, { error: agentProcess?.log.mask(error) ?? error });
  }
  const next =
    left > 0 ? `Correct it, and submit again. Tries left: ${left}.` : 'That was the last try, so the task has failed.';
  const list = violations.map((violation) => `- ${violation}\n`).join('');
  throw new RunchartError('invalid-output', `The answer does not fit its schema:\n${list}${next}`);
}
