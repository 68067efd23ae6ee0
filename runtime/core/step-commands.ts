// The commands that end one step: an answer, and a kill.
import type { IndexedStep } from '../../machines/chart/chart-step.ts';
import { isOpen, recordOf } from '../../machines/chart/context.ts';
import { rootFrame, type StepInstance } from '../../machines/chart/frame.ts';
import { soleTask } from '../../machines/chart/waiting.ts';
import { RunchartError } from '../../machines/errors.ts';
import { instancesAt, soleInstance } from './addresses.ts';
import { checkAnswer, schemaOfTask } from './answers.ts';
import { eventForAnswer, mayApproveAlone, requireApprover } from './approval.ts';
import { failure } from './attempt-result.ts';
import type { Command } from './messages.ts';
import type { Turn } from './turn.ts';

export function requireUnfinished(turn: Turn, more = ''): void {
  if (turn.hasEnded) throw new RunchartError('conflict', `The run has ended: it is ${turn.status}${more}`);
}

export function submit(turn: Turn, command: Command & { type: 'submit' }): void {
  const { step: address, output, actor, opening, person, requestKey } = command;
  const instances = instancesAt(turn, address);
  if (turn.hasEnded) requireUnfinished(turn, lastAnswerAt(turn, address));
  const waiting = instances.filter(({ record }) => record.wait?.kind === 'answer' || soleTask(record));
  const asked = waiting.filter(({ record }) => opening === undefined || String(record.wait?.since) === opening);
  const instance = soleInstance(turn, asked, 'waiting for an answer');
  if (!instance && waiting.length > 0) {
    throw new RunchartError(
      'conflict',
      `The step "${address}" has asked again since then, so this answer does not count`,
    );
  }
  if (!instance) {
    const { status, answeredBy } = instances.at(-1)?.record ?? { status: statusAt(turn, address) };
    const reason = answeredBy === undefined ? `it is ${status}` : 'it has been answered';
    throw new RunchartError(
      'conflict',
      `The step "${address}" is not waiting for an answer: ${reason}${lastAnswerAt(turn, address)}`,
    );
  }
  const { wait } = instance.record;
  const { id, policy } = instance.step;
  if (policy) requireApprover(policy, person, address);
  checkAnswer(wait?.kind === 'answer' ? wait.schema : schemaOfTask(soleTask(instance.record)?.spawn), output);
  const event = policy
    ? eventForAnswer(turn, instance, policy, command)
    : { type: 'step.answered' as const, step: id, output, actor };
  turn.apply({ ...event, ...(requestKey && { requestKey }) }, instance.frame);
}

/** Gives a sentence on who answered a step and what they decided, to end a message with. It is empty if nobody has. */
function lastAnswerAt({ identity, snapshot }: Turn, address: string): string {
  const { scopes } = identity.template.chart;
  const records = [[rootFrame, snapshot] as const, ...snapshot.frames].flatMap(([frame, { context }]) => {
    const named = ({ id }: IndexedStep): boolean => id === address || scopes.addressOf(frame, id) === address;
    return scopes
      .of(frame)
      .steps.all.filter(named)
      .map((step) => recordOf(context, step));
  });
  const { answeredBy, decision } = records.findLast((record) => record.answeredBy !== undefined) ?? {};
  if (decision === undefined) return answeredBy ? `. ${answeredBy} answered` : '';
  return `. ${answeredBy ? `${answeredBy} decided` : 'The decision was'} ${JSON.stringify(decision)}`;
}

function statusAt({ identity, snapshot }: Turn, address: string): string {
  const { chart } = identity.template;
  return chart.scopes.holderOf(rootFrame, address)
    ? chart.viewFrom(snapshot, rootFrame).outcomeOf(address).status
    : 'not open';
}

export function kill(turn: Turn, { step: address, keepGates, person }: Command & { type: 'kill' }): void {
  const { scopes } = turn.identity.template.chart;
  const instances = instancesAt(turn, address);
  requireUnfinished(turn);
  const open = instances.filter(({ record }) => isOpen(record));
  // A block around one step has that step's id, and the id alone then means the block.
  const outermost = open.filter(({ frame }) => scopes.of(frame) === scopes.of(open[0]?.frame ?? rootFrame));
  const instance = soleInstance(turn, outermost, 'open');
  if (!instance)
    throw new RunchartError('conflict', `The step "${address}" is not open: it is ${statusAt(turn, address)}`);
  const gates = gatesPassedBy(turn, instance);
  const guarded = gates.find(({ policy }) => policy && !mayApproveAlone(turn, policy, person));
  if (guarded) {
    const message = `The run would go on past the gate "${guarded.id}", so only someone who can approve it alone may kill "${address}"`;
    throw new RunchartError('forbidden', `${message}. Cancel the run instead`);
  }
  if (keepGates && gates.length > 0) {
    const message = `The run would go on past the gate "${address}", so only someone who may answer it may kill it`;
    throw new RunchartError('conflict', message);
  }
  turn.apply(failure(instance.step.id, 'It was killed', false), instance.frame);
}

/** Returns the gates that the run would go on past if this step failed, because it or a block around it tolerates that. */
function gatesPassedBy(turn: Turn, { frame, step, record }: StepInstance): IndexedStep[] {
  const { template } = turn.identity;
  const { scopes } = template.chart;
  const around = scopes.chainOf(frame).flatMap((key) => scopes.parentOf(key) ?? []);
  const tolerant = [{ frame, step }, ...around].findLast(
    (each) => each.step.continueOnFail || (each.step !== step && each.step.block?.onItemFailure === 'continue'),
  );
  if (!tolerant) return [];
  const inside = scopes.steps.filter(({ id }) => scopes.holderOf(tolerant.frame, id) === tolerant.step);
  // Where the failure ends only this frame, a gate in it that has completed is already behind the run.
  const { block } = tolerant.step;
  const endsOnlyFrame =
    around[0]?.step === tolerant.step && (block?.type === 'once' || block?.onItemFailure === 'continue');
  const isAnswered = (gate: IndexedStep): boolean =>
    endsOnlyFrame &&
    scopes.of(frame).steps.find(gate.id) === gate &&
    turn.instance(frame, gate.id).record.status === 'completed';
  const gates = inside.filter((each) => template.bind(each).body?.asksForAnswer && !(each.policy && isAnswered(each)));
  return record.wait?.kind === 'answer' ? [step, ...gates] : gates;
}
