// Decides who may answer a gate that has `approvers`, `quorum` or `notStarter`, and whether an answer ends its wait.
import type { RunEvent } from '../../machines/chart/events.ts';
import type { StepInstance } from '../../machines/chart/frame.ts';
import { decisionIn } from '../../machines/chart/waiting.ts';
import { RunchartError } from '../../machines/errors.ts';
import { type ApprovalPolicy, groupPrefix, offersApproved } from '../../machines/template/approval.ts';
import type { JsonSchema } from '../../machines/template/model.ts';
import { listOf } from '../../machines/template/wording.ts';
import type { Command, Person } from './messages.ts';
import { type Run, startersOf } from './run.ts';

type RunSoFar = Pick<Run, 'identity' | 'snapshot'>;

/** Throws unless this person may answer the gate at all. */
export function requireApprover({ approvers }: ApprovalPolicy, person: Person | undefined, gate: string): void {
  if (isListed(approvers, person)) return;
  const who = person ? `${person.name} is not one of them` : 'this answer is not from a named person';
  throw new RunchartError('forbidden', `Only ${listOf(approvers ?? [], 'or')} may answer "${gate}", and ${who}`);
}

/** Says whether this person's approval alone would open the gate. */
export function mayApproveAlone(run: RunSoFar, policy: ApprovalPolicy, person: Person | undefined): boolean {
  if (!person || policy.quorum > 1) return false;
  return isListed(policy.approvers, person) && !(policy.notStarter && startersOf(run).includes(person.name));
}

/** Returns the event for an approver's answer, which is only a vote while the gate is short of its quorum. */
export function eventForAnswer(
  run: RunSoFar,
  { step: { id: step }, record: { wait } }: StepInstance,
  policy: ApprovalPolicy,
  { output, actor, person }: Command & { type: 'submit' },
): Extract<RunEvent, { type: 'step.voted' | 'step.answered' }> {
  const votes = [...(wait?.votes ?? [])];
  if (person && votes.includes(person.name)) {
    const progress = `${votes.length} of the ${policy.quorum} approvals that it needs`;
    throw new RunchartError('conflict', `${person.name} has already approved "${step}", which has ${progress}`);
  }
  if (isRejection(wait?.kind === 'answer' ? wait.schema : undefined, decisionIn(output))) {
    return { type: 'step.answered', step, output, actor, approvers: votes };
  }
  if (!person) {
    const remedy = "Use a person's own token or sign-in, or give the library an actor";
    throw new RunchartError('forbidden', `Only a named person may approve "${step}". ${remedy}`);
  }
  if (policy.notStarter && startersOf(run).includes(person.name)) {
    const reason = `${person.name} started, retried, replayed or forked this run, or one that it comes from`;
    throw new RunchartError('forbidden', `${reason}, so someone else must approve "${step}"`);
  }
  const approvers = [...votes, person.name];
  if (approvers.length < policy.quorum) return { type: 'step.voted', step, output, actor: person.name };
  return { type: 'step.answered', step, output, actor, approvers };
}

function isListed(approvers: string[] | null, person: Person | undefined): boolean {
  const names = (entry: string): boolean | undefined =>
    entry.startsWith(groupPrefix) ? person?.groups.includes(entry.slice(groupPrefix.length)) : entry === person?.name;
  return approvers?.some(names) ?? true;
}

/** Where a gate does not offer `approved`, any answer but `rejected` may let the run go on, and so counts as an approval. */
function isRejection(schema: JsonSchema | undefined, decision: string | undefined): boolean {
  if (!offersApproved(schema)) return decision === 'rejected';
  if (decision === undefined) throw new RunchartError('invalid-output', 'The answer must have a decision');
  return decision !== 'approved';
}
