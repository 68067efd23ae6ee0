// The entry to the core. A run, its mail and the time go in; journal entries, rows and effects come out, as data.

import { needsNode } from '../../machines/chart/chart.ts';
import type { JournalEntry } from '../../machines/chart/events.ts';
import { unclaimed } from '../../machines/commit.ts';
import { applyCommand, type RetryJournal } from './commands.ts';
import { CommitPlan } from './commit-plan.ts';
import type { Command, InboxMessage, Reply, Report, Signal } from './messages.ts';
import { applyReports } from './reports.ts';
import type { Run } from './run.ts';
import { applySignal } from './signals.ts';
import type { TurnOptions } from './turn.ts';
import { Turn } from './turn.ts';

/** Everything that has happened to a run since its last commit. */
export interface RunMail {
  /** What the run's bodies have reported on this node. */
  reports: readonly Report[];
  /** What callers on this node have asked. */
  commands: readonly Command[];
  /** What other nodes and runs have left in the inbox table. */
  inbox: readonly InboxMessage[];
  /** The inbox holds more than this. No timer fires before the rest is read, since that may have come in time. */
  hasMoreInbox?: boolean;
  /** The digest of the run's journal. It is needed only when `needsJournal` says so. */
  journal?: RetryJournal;
  /** The first journal entry of a run that is not stored yet. */
  created?: JournalEntry;
  /** The node that owned the run has died, so the bodies that it was executing were interrupted. */
  ownerDied?: boolean;
  /** An error of the engine's own, with which the run must fail. */
  fault?: string;
}

/** What the decision needs to know of the node that makes it. */
export interface Circumstances extends TurnOptions {
  nodeId: string;
  /** Whether the node would take on a run that it does not own yet. */
  acceptsRuns: boolean;
  /** Whether the node is giving up the runs that it owns. */
  isHandingOver: boolean;
}

export interface Decision {
  /** The journal entries and rows to write, and the run as it will then be. `effectsOf` gives its effects. */
  plan: CommitPlan;
  /** One reply for each of the mail's commands, in order. */
  replies: Reply[];
}

/** Works out a run's next commit. It changes nothing that it is given, so dropping the decision undoes it. */
export function decide(run: Run, mail: RunMail, circumstances: Circumstances): Decision {
  const { reports, commands, inbox, journal = [], fault } = mail;
  const turn = new Turn(run, circumstances, mail.created);
  if (fault !== undefined) turn.fail(fault);
  if (mail.ownerDied) turn.interruptAll();
  applyReports(turn, reports);
  const inboxReplies = inbox.map((stored) => applyStored(turn, stored, journal));
  if (!mail.hasMoreInbox) turn.fireTimers(turn.now);
  const replies = commands.map((command) => applyCommand(turn, command, journal));
  turn.completeWaits();

  const plan = new CommitPlan(turn, nextOwner(turn, circumstances));
  for (const [index, { id, wantsReply }] of inbox.entries()) {
    if (wantsReply) plan.add('replied', { id, reply: JSON.stringify(inboxReplies[index]) });
    else plan.add('consumed', { id });
  }
  return { plan, replies };
}

/** A retry rebuilds the run's state from its journal. No other mail needs the journal to be read. */
export function needsJournal(commands: readonly Command[], inbox: readonly InboxMessage[]): boolean {
  return commands.some(({ type }) => type === 'retry') || inbox.some(({ message }) => message.type === 'retry');
}

function applyStored(turn: Turn, { message, wantsReply, at }: InboxMessage, journal: RetryJournal): Reply {
  // A message that was sent before a deadline counts, however long it then lay in the inbox.
  turn.fireTimers(Math.min(at, turn.now));
  if (wantsReply) return applyCommand(turn, message as Command, journal);
  applySignal(turn, message as Signal);
  return {};
}

/** A run needs an owner only while it has bodies to execute. A run that this node cannot serve is left for another. */
function nextOwner({ before, snapshot }: Turn, { nodeId, acceptsRuns, isHandingOver }: Circumstances): string | null {
  if (!needsNode(snapshot)) return null;
  if (before.owner === nodeId) return isHandingOver ? unclaimed : nodeId;
  const hasBodies = before.identity.template.unregistered.every(({ id }) => snapshot.context.unregistered.includes(id));
  return hasBodies && acceptsRuns ? nodeId : unclaimed;
}
