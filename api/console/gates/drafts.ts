// Keeps what was typed at each gate until its answer has counted, and tells the user what became of every answer.
import { use, useEffect, useEffectEvent } from 'react';
import type { Json } from '../../../machines/json.ts';
import { instancesOf, type PipelineRun, type StepInLoop } from '../../../machines/run.ts';
import { CallerContext } from '../client/caller.ts';
import { hasCode, Refusal } from '../client/refusal.ts';
import { sendOnce } from '../client/send-once.ts';
import { useTabState } from '../client/use-tab-state.ts';
import type { Entries } from '../forms/form-field.ts';
import { toasts } from '../shell/toasts.tsx';
import { stepPath } from './step-path.ts';

/** This names one question: a gate, at one of the times that it asks. */
export interface Question {
  runId: string;
  address: string;
  opening: string;
}

interface Answer {
  output: Json;
  decision?: string;
}

interface Draft extends Question {
  entries: Entries;
  /** This answer was sent, and it is not known yet whether it counted. */
  unconfirmed?: Answer;
}

export interface Drafts {
  all: readonly Draft[];
  /** Gives the drafts as they are stored now. An answer may have counted since `all` was rendered. */
  read(): readonly Draft[];
  of(question: Question): Draft | undefined;
  enter(question: Question, id: string, entry: Entries[string]): void;
  /** Sends an answer. It throws only if the user should try again. */
  send(question: Question, answer: Answer): Promise<void>;
  forget(question: Question): void;
}

const keyOf = ({ runId, address, opening }: Question): string => JSON.stringify([runId, address, opening]);
const inFlight = new Set<string>();
const recheckMs = 3000;

/** This names the gate, because the next one may be on screen by now, and "try again" would then approve it. */
function unconfirmedTextOf({ address }: Question): string {
  return `No reply came, so your answer to ${address} may or may not have counted. If ${address} still waits, it is safe to answer it again.`;
}

export function useDrafts(): Drafts {
  const [all = [], update, read] = useTabState<Draft[]>('answers');
  const change = (question: Question, edit: (draft: Draft) => Draft | undefined): void =>
    update((drafts = []) => {
      const own = drafts.find((draft) => keyOf(draft) === keyOf(question));
      return drafts.filter((draft) => draft !== own).concat(edit(own ?? { ...question, entries: {} }) ?? []);
    });
  const forget = (question: Question): void => change(question, () => undefined);

  return {
    all,
    forget,
    read: () => read() ?? [],
    of: (question) => all.find((draft) => keyOf(draft) === keyOf(question)),
    enter: (question, id, entry) =>
      change(question, (draft) => ({ ...draft, entries: { ...draft.entries, [id]: entry } })),
    async send(question, answer) {
      const { runId, address, opening } = question;
      const wasUnconfirmed = read()?.find((draft) => keyOf(draft) === keyOf(question))?.unconfirmed;
      inFlight.add(keyOf(question));
      change(question, (draft) => ({ ...draft, unconfirmed: answer }));
      try {
        // The path names the opening, so the key can never be taken for that of a later answer.
        const run = await sendOnce<PipelineRun>(stepPath(runId, address, 'output', opening), answer.output, {
          keepsKey: true,
        });
        toasts.trigger.shown({ tone: 'good', text: receiptOf(run, question, answer) });
      } catch (error) {
        if (hasCode(error, 'no-reply')) throw new Refusal({ code: 'no-reply', detail: unconfirmedTextOf(question) });
        if (!hasCode(error, 'conflict', 'not-found')) {
          change(question, (draft) => ({ ...draft, unconfirmed: wasUnconfirmed }));
          throw error;
        }
        // The gate is about to leave the screen, so this goes in a toast, which stays.
        toasts.trigger.shown({ tone: 'bad', text: `Your answer did not count. ${error.message}` });
      } finally {
        inFlight.delete(keyOf(question));
      }
      toasts.trigger.withdrawn({ text: unconfirmedTextOf(question) });
      forget(question);
    },
  };
}

type AnswerWait = Extract<NonNullable<StepInLoop['waitingFor']>, { kind: 'answer' }>;

/** Gives the wait of a question that is still open. */
function waitOf(run: PipelineRun, question: Question): AnswerWait | undefined {
  const wait = instanceAt(run, question)?.waitingFor;
  return wait?.kind === 'answer' && wait.opening === question.opening ? wait : undefined;
}

function instanceAt(run: PipelineRun, { address }: Question): StepInLoop | undefined {
  return run.steps.flatMap(instancesOf).find((step) => step.address === address);
}

function receiptOf(run: PipelineRun, question: Question, { decision }: Answer): string {
  const approval = waitOf(run, question)?.approval;
  if (!approval) return `Answered ${question.address}${decision ? `: ${decision}` : ''}`;
  return `Your approval has counted. ${question.address} has ${approval.approvedBy.length} of ${approval.quorum}`;
}

/** Deals with the drafts whose gates have closed, so that a gate never leaves the screen as if they had counted. */
export function useClosedDrafts(run: PipelineRun): void {
  const drafts = useDrafts();
  const { name } = use(CallerContext);
  const settle = useEffectEvent(() => {
    for (const draft of drafts.read()) {
      if (draft.runId !== run.id || inFlight.has(keyOf(draft))) continue;
      const wait = waitOf(run, draft);
      // A gate that waits for more votes is closed to a user who has voted.
      if (wait && !(draft.unconfirmed && wait.approval?.approvedBy.includes(name))) continue;
      if (draft.unconfirmed) {
        // The gate can no longer take this answer, so sending it again only asks whether it had counted.
        drafts.send(draft, draft.unconfirmed).catch((error) => {
          if (!hasCode(error, 'no-reply', 'too-many-requests')) drafts.forget(draft);
        });
        continue;
      }
      const answeredBy = instanceAt(run, draft)?.answeredBy;
      const cause = answeredBy ? `${answeredBy} has answered ${draft.address}` : `${draft.address} has closed`;
      toasts.trigger.shown({ tone: 'bad', text: `${cause}, so what you entered there was not sent.` });
      drafts.forget(draft);
    }
  });
  // biome-ignore lint/correctness/useExhaustiveDependencies: each reading of the run may show a gate closed
  useEffect(() => settle(), [run]);

  // A run that waits at its next gate gives no new reading, so an answer without a reply needs its own timer.
  const hasUnconfirmed = drafts.all.some(({ runId, unconfirmed }) => runId === run.id && unconfirmed);
  useEffect(() => {
    if (!hasUnconfirmed) return;
    const timer = setInterval(() => settle(), recheckMs);
    return () => clearInterval(timer);
  }, [hasUnconfirmed]);
}
