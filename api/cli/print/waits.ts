import { isObject, type Json, own } from '../../../machines/json.ts';
import type { Match } from '../../../machines/lookup.ts';
import type { JsonSchema } from '../../../machines/template/model.ts';
import { isRunId } from '../../../runtime/names.ts';
import type { OutsideWait } from '../follow/run-tree.ts';
import type { Invocation } from '../invocation.ts';
import { commandLine } from './command-line.ts';
import { localTime } from './run.ts';
import { indent, jsonLine, oneLine, paint, type Write } from './terminal.ts';

/** Whether `approved` or `rejected` is all that a gate needs to hear. */
export function takesDecision(schema: JsonSchema | null): boolean {
  if (!isObject(schema)) return schema === null;
  const decision = isObject(schema.properties) ? own(schema.properties, 'decision') : undefined;
  const choices = isObject(decision) && Array.isArray(decision.enum) ? decision.enum : [];
  const required = Array.isArray(schema.required) ? schema.required : [];
  return choices.includes('approved') && choices.includes('rejected') && required.every((key) => key === 'decision');
}

/** Data that satisfies a match. A key with the whole of a dotted path as its name is read as that path. */
function sampleOf(match: Match): Json {
  return Object.fromEntries(
    Object.entries(match).map(([path, wanted]) => [path, Array.isArray(wanted) ? (wanted[0] ?? null) : wanted]),
  );
}

/** Says what each step waits for, and the command that supplies it. */
export function printWaits(write: Write, invocation: Invocation, waits: OutsideWait[]): void {
  for (const { runId, stepId, label, waitingFor } of waits) {
    const heading = (what: string): void => {
      const until = waitingFor.deadline === null ? '' : ` (until ${localTime(waitingFor.deadline)})`;
      write('\n', paint('bold', label), ` waits for ${what}`, paint('dim', until));
    };
    const offer = (command: string, target: string, data?: string): void =>
      write('  ', paint('cyan', commandLine(invocation, command, [runId, target], { data })));

    if (waitingFor.kind === 'answer') {
      heading('an answer');
      if (waitingFor.prompt) write(indent(waitingFor.prompt.trimEnd(), 2));
      if (takesDecision(waitingFor.schema)) {
        offer('approve', stepId);
        offer('reject', stepId);
      } else {
        write(`  The answer must fit ${jsonLine(waitingFor.schema)}`);
        offer('answer', stepId, '<json>');
      }
    } else if (waitingFor.kind === 'event') {
      heading(`the event ${oneLine(waitingFor.event)}`);
      offer('send', waitingFor.event, waitingFor.match ? jsonLine(sampleOf(waitingFor.match)) : undefined);
    } else if (waitingFor.ids.length === 1 && isRunId(waitingFor.ids[0])) {
      // An id of this form is one that the step made, and not a name, so the step can be answered like a gate.
      heading(`the task ${waitingFor.ids[0]}`);
      offer('answer', stepId, '<json>');
    } else {
      heading('tasks that are completed over HTTP');
      for (const id of waitingFor.ids) {
        write(
          '  ',
          paint(
            'cyan',
            `POST /v1/tasks/${encodeURIComponent(id.replace(/\p{Cs}/gu, '\ufffd'))}/complete {"output": <json>}`,
          ),
        );
      }
    }
  }
}
