// The data of `GateOpened` and `GateAnswered`. `runtime/events/gates.ts` declares their schemas.
import { frameIn, rootFrame } from '../../machines/chart/frame.ts';
import { decisionIn } from '../../machines/chart/waiting.ts';
import type { JsonObject } from '../../machines/json.ts';
import { urlOfRun } from './run.ts';
import type { Turn } from './turn.ts';

export interface GateEvent {
  type: 'GateOpened' | 'GateAnswered';
  /** This is the position in the journal at which it happened. */
  seq: number;
  data: JsonObject;
}

/** Lists the gates that opened or were decided in a turn. A vote that leaves a gate waiting is not an answer. */
export function gateEventsOf(turn: Turn): GateEvent[] {
  const events: GateEvent[] = [];
  for (const entry of turn.entries) {
    if (entry.type !== 'step.suspended' && entry.type !== 'step.answered') continue;
    const { seq, frame = rootFrame, step } = entry;
    if (entry.type === 'step.answered' && !answersTask(turn, frame, step)) {
      const { output, actor, approvers = null } = entry;
      const answer = { decision: decisionIn(output) ?? null, answered_by: actor, approvers };
      events.push({ type: 'GateAnswered', seq, data: { ...gateFields(turn, frame, step), ...answer } });
    } else if (entry.type === 'step.suspended' && entry.wait.kind === 'answer' && !turn.hasEnded) {
      const question = { prompt: entry.wait.prompt ?? null, started_by: turn.identity.lineage.startedBy ?? null };
      events.push({ type: 'GateOpened', seq, data: { ...gateFields(turn, frame, step), ...question } });
    }
  }
  return events;
}

/** An answer can also complete a step's only task, and such a step is no gate. */
function answersTask({ identity, before }: Turn, frame: string, id: string): boolean {
  const { index } = identity.template.chart.scopes.of(frame).steps.get(id);
  const record = frameIn(before.snapshot, frame)?.context.steps[index];
  return record?.tasks !== undefined && record.wait?.kind !== 'answer';
}

function gateFields({ identity, publicUrl }: Turn, frame: string, step: string): JsonObject {
  const { id, workspace, parentId, template } = identity;
  return {
    run_id: id,
    template_id: template.definition.id,
    parent_run_id: parentId,
    step_id: step,
    address: template.chart.scopes.addressOf(frame, step),
    url: urlOfRun(publicUrl, identity),
    workspace_id: workspace,
  };
}
