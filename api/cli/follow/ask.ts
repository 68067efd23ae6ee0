import { createInterface } from 'node:readline';
import { messageOf, RunchartError } from '../../../machines/errors.ts';
import type { Json } from '../../../machines/json.ts';
import { parseJson } from '../../../machines/parse-json.ts';
import { instancesOf, type PipelineRun } from '../../../machines/run.ts';
import type { WorkspaceClient } from '../../http/client.ts';
import { localUser } from '../connection/local-server.ts';
import { printQuestion } from '../print/question.ts';
import { jsonLine, note, paint } from '../print/terminal.ts';
import { takesDecision } from '../print/waits.ts';
import type { OutsideWait } from './run-tree.ts';

export type Gate = OutsideWait & { waitingFor: { kind: 'answer' } };

/** Gives the line that was typed, or undefined when the question was withdrawn or the input ended. */
type Question = (prompt: string) => Promise<string | undefined>;

export function canAsk(): boolean {
  return process.stdin.isTTY === true && process.stderr.isTTY === true;
}

/** Asks the person at the terminal, until the gate has an answer from anyone or they leave it for later. */
export async function askAt(workspace: WorkspaceClient, gate: Gate, stop: AbortSignal): Promise<void> {
  const { runId, address, label, waitingFor } = gate;
  const done = new AbortController();
  const signal = AbortSignal.any([stop, done.signal]);
  let lost: unknown;
  const watching = untilClosed(workspace, gate, signal)
    .catch((error) => {
      if (!signal.aborted) lost = error;
    })
    .finally(() => done.abort());

  note('\n', paint('bold', label), ' asks:');
  printQuestion(note, waitingFor);
  const decides = takesDecision(waitingFor.schema);
  if (!decides) note(paint('dim', `  The answer must fit ${jsonLine(waitingFor.schema)}`));

  const terminal = createInterface({ input: process.stdin, output: process.stderr, signal });
  // Readline receives all of the terminal's keys, including Ctrl-C.
  terminal.on('SIGINT', () => process.emit('SIGINT', 'SIGINT'));
  let open = true;
  terminal.once('close', () => {
    open = false;
  });
  const lines = terminal[Symbol.asyncIterator]();
  const question: Question = async (prompt) => {
    if (!open) return undefined;
    terminal.setPrompt(prompt);
    terminal.prompt();
    const line = await lines.next();
    if (line.done) note();
    return line.done ? undefined : line.value.trim();
  };

  try {
    for (;;) {
      const answer = await (decides ? askDecision(question) : askJson(question));
      if (answer === undefined) break;
      try {
        await workspace.submit(runId, address, answer, { actor: localUser(), opening: waitingFor.opening });
        break;
      } catch (error) {
        if (!(error instanceof RunchartError)) throw error;
        note(paint('red', error.message));
        if (error.code !== 'invalid-output') break;
      }
    }
  } finally {
    done.abort();
    await watching;
  }
  note();
  stop.throwIfAborted();
  if (lost) throw lost;
}

async function untilClosed(workspace: WorkspaceClient, gate: Gate, signal: AbortSignal): Promise<void> {
  for await (const run of workspace.watch(gate.runId, { signal })) {
    if (openingAt(run, gate.address) !== gate.waitingFor.opening) return;
  }
}

/** Returns the opening of the gate with this id or address, if it waits in exactly one place. */
export function openingAt({ steps }: PipelineRun, address: string): string | undefined {
  const openings = steps
    .flatMap((step) => instancesOf(step).filter((instance) => step.id === address || instance.address === address))
    .flatMap(({ waitingFor }) => (waitingFor?.kind === 'answer' ? waitingFor.opening : []));
  return openings.length === 1 ? openings[0] : undefined;
}

async function askDecision(question: Question): Promise<Json | undefined> {
  for (;;) {
    const reply = (await question('Approve? [y]es, [n]o, or Enter to decide later: '))?.toLowerCase();
    if (!reply) return undefined;
    if (['y', 'yes', 'approve'].includes(reply)) return { decision: 'approved' };
    if (!['n', 'no', 'reject'].includes(reply)) continue;
    const reason = await question('Reason (optional): ');
    return reason === undefined ? undefined : { decision: 'rejected', ...(reason !== '' && { reason }) };
  }
}

async function askJson(question: Question): Promise<Json | undefined> {
  for (;;) {
    const reply = await question('Answer as JSON, or Enter to answer later: ');
    if (!reply) return undefined;
    try {
      return parseJson(reply);
    } catch (error) {
      note(paint('red', `That is not JSON: ${messageOf(error)}`));
    }
  }
}
