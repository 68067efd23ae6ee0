import './gate.css';
import { Hand } from 'lucide-react';
import { lazy, type ReactNode, Suspense, use, useId } from 'react';
import type { StepInLoop } from '../../../machines/run.ts';
import { CallerContext, useLack } from '../client/caller.ts';
import { FaultBoundary } from '../shell/fault-boundary.tsx';
import { Loading } from '../ui/loaded.tsx';
import { When } from '../ui/time.tsx';
import { ShownItem } from './shown.tsx';
import { withVisibleMarks } from './visible-marks.ts';
import { Votes } from './votes.tsx';

const AnswerForm = lazy(async () => ({ default: (await import('./answer-form.tsx')).AnswerForm }));

/** Shows a waiting step's question and the form that answers it. `about` identifies the run. */
export function Gate({ runId, step, about }: { runId: string; step: StepInLoop; about?: ReactNode }): ReactNode {
  const { name } = use(CallerContext);
  const lack = useLack('approve');
  const titleId = useId();
  if (step.waitingFor?.kind !== 'answer') return null;
  const { prompt, schema, deadline, opening, approval, show = [] } = step.waitingFor;
  const hasVoted = approval?.approvedBy.includes(name);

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
        {prompt && <p className="gate-prompt">{withVisibleMarks(prompt)}</p>}
        {/* The buttons appear together with what is shown, so that nothing can be approved before it can be read. */}
        <FaultBoundary>
          <Suspense fallback={<Loading />}>
            {[...show.entries()].map(([position, item]) => (
              <ShownItem key={position} item={item} />
            ))}
            {approval && <Votes approval={approval} />}
            <AnswerForm
              question={{ runId, address: step.address, opening }}
              schema={schema}
              lack={lack ?? (hasVoted ? 'You have approved this' : undefined)}
            />
          </Suspense>
        </FaultBoundary>
      </div>
    </form>
  );
}
