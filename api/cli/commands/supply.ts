import { messageOf, RunchartError } from '../../../machines/errors.ts';
import type { Json } from '../../../machines/json.ts';
import { parseJson } from '../../../machines/parse-json.ts';
import type { WorkspaceClient } from '../../http/client.ts';
import { localUser } from '../connection/local-server.ts';
import { UsageError } from '../exit.ts';
import { openingAt } from '../follow/ask.ts';
import { changeAndFollow } from '../follow/change.ts';
import type { Invocation } from '../invocation.ts';
import { commandLine } from '../print/command-line.ts';

export function send(invocation: Invocation, options: { data?: string }, id: string, type: string): Promise<number> {
  const data = options.data === undefined ? undefined : parseData(options.data);
  return changeAndFollow(invocation, id, (workspace) => workspace.send(id, { type, data }));
}

interface AnswerOptions {
  opening?: string;
}

export function answer(
  invocation: Invocation,
  options: AnswerOptions & { data: string },
  id: string,
  step: string,
): Promise<number> {
  const output = parseData(options.data);
  return changeAndFollow(invocation, id, (workspace) => submit(workspace, id, step, output, options));
}

/** Without `--opening`, the answer is for the question that is open now. */
async function submit(
  workspace: WorkspaceClient,
  id: string,
  step: string,
  output: unknown,
  options: AnswerOptions,
): Promise<unknown> {
  const opening = options.opening ?? openingAt(await workspace.getRun(id), step);
  return workspace.submit(id, step, output, { actor: localUser(), opening });
}

function decide(decision: 'approved' | 'rejected') {
  return (
    invocation: Invocation,
    { reason, opening }: AnswerOptions & { reason?: string },
    id: string,
    step: string,
  ): Promise<number> =>
    changeAndFollow(invocation, id, (workspace) =>
      submit(workspace, id, step, { decision, reason }, { opening }).catch((error) => {
        if (!(error instanceof RunchartError && error.code === 'invalid-output')) throw error;
        const command = commandLine(invocation, 'answer', [id, step], { opening, data: '<json>' });
        throw new RunchartError(
          error.code,
          `${error.message}\nThis gate has its own schema. Answer with\n  ${command}`,
        );
      }),
    );
}

export const approve = decide('approved');
export const reject = decide('rejected');

export function parseData(text: string, flag = '--data'): Json {
  try {
    return parseJson(text);
  } catch (error) {
    throw new UsageError(`${flag} takes JSON, such as '{"ok": true}': ${messageOf(error)}`);
  }
}
