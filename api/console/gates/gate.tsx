import './gate.css';
import { Check, Hand, X } from 'lucide-react';
import { type MouseEvent, type ReactNode, useId } from 'react';
import type { StepInLoop } from '../../../machines/run.ts';
import { describeApproval } from '../../../machines/template/approval.ts';
import { useLack } from '../client/caller.ts';
import { send } from '../client/request.ts';
import { useAction } from '../client/use-action.ts';
import { Fields } from '../forms/fields.tsx';
import { path, withQuery } from '../navigation/address.ts';
import { toasts } from '../shell/toasts.tsx';
import { Button } from '../ui/button.tsx';
import { Notice } from '../ui/notice.tsx';
import { When } from '../ui/time.tsx';
import { answerFormOf } from './answer-form.ts';
import { ShownItem } from './shown.tsx';

/** Builds the API path of a step. No path can hold the ids `.` and `..`, so every id goes in the query. */
export function stepPath(runId: string, stepId: string, action: 'output' | 'kill', opening?: string): string {
  return withQuery(path`runs/${runId}/steps/-/${action}`, { stepId, opening });
}

const buttons = new Map([
  ['approved', { children: 'Approve', icon: Check, tone: 'primary' as const }],
  ['rejected', { children: 'Reject', icon: X }],
]);

/** Shows a waiting step's question and the form that answers it. `about` identifies the run. */
export function Gate({ runId, step, about }: { runId: string; step: StepInLoop; about?: ReactNode }): ReactNode {
  const { isBusy, error, perform } = useAction();
  const lack = useLack('approve');
  const titleId = useId();
  if (step.waitingFor?.kind !== 'answer') return null;
  const { prompt, schema, deadline, opening, approval, show = [] } = step.waitingFor;
  const { fields, decisions, read } = answerFormOf(schema);

  // The form has no submit button, because pressing Enter in a field would then approve.
  const answer = ({ currentTarget: { form } }: MouseEvent<HTMLButtonElement>, decision?: string): void => {
    if (!form?.reportValidity()) return;
    void perform(async () => {
      await send('POST', stepPath(runId, step.address, 'output', opening), read(form, decision));
      toasts.trigger.shown({ tone: 'good', text: `Answered ${step.address}${decision ? `: ${decision}` : ''}` });
    });
  };

  return (
    <form className="card gate" aria-labelledby={titleId} onSubmit={(event) => event.preventDefault()}>
      <div className="gate-head" data-tone="wait">
        <Hand />
        <h2 id={titleId}>
          {step.address}
          {step.label && ` (${step.label})`} needs an answer
        </h2>
        {deadline && (
          <span>
            Expires <When at={deadline} />
          </span>
        )}
      </div>
      <div className="stack">
        {about}
        {prompt && <p className="gate-prompt">{prompt}</p>}
        {[...show.entries()].map(([position, item]) => (
          <ShownItem key={position} item={item} />
        ))}
        {approval && <p className="muted">{describeApproval(approval)}</p>}
        {!lack && <Fields fields={fields} />}
        {error && <Notice tone="bad">{error}</Notice>}
        <div className="actions">
          {decisions.map((decision) => (
            <Button
              key={decision}
              {...(buttons.get(decision) ?? { children: decision })}
              lack={lack}
              disabled={isBusy}
              onClick={(event) => answer(event, decision)}
            />
          ))}
          {decisions.length === 0 && (
            <Button tone="primary" lack={lack} disabled={isBusy} onClick={answer}>
              Send answer
            </Button>
          )}
          {lack && <span className="muted">{lack}</span>}
        </div>
      </div>
    </form>
  );
}
