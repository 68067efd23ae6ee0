import type { ReactNode } from 'react';
import { attemptTitle, type StepAttempt } from '../../../machines/attempt.ts';
import { Link } from '../navigation/link.tsx';
import { ShowMore } from '../ui/show-more.tsx';
import { StatusBadge } from '../ui/status.tsx';
import { plainText } from '../ui/terminal-text.ts';
import { Duration, When } from '../ui/time.tsx';
import { Value } from '../ui/values.tsx';
import { stepHref } from './run-view.ts';

interface Props {
  attempts: readonly StepAttempt[];
  /** The attempts of any other step, item or round are listed with a link to it. */
  address: string;
  showMore?: () => void;
  none: string;
}

export function Attempts({ attempts, address, showMore, none }: Props): ReactNode {
  if (attempts.length === 0) return <p className="none">{none}</p>;
  return (
    <>
      <ol className="attempts">
        {attempts.map((attempt) => (
          <li key={attempt.seq}>
            <div className="actions">
              {attempt.address !== address && (
                <Link replace href={stepHref(attempt.stepId, attempt.address)} title={attempt.label}>
                  {attempt.address}
                </Link>
              )}
              <b>{attemptTitle(attempt)}</b>
              <StatusBadge status={attempt.status} />
              <span className="muted">
                <When at={attempt.startedAt} /> · <Duration from={attempt.startedAt} to={attempt.finishedAt} />
              </span>
            </div>
            {attempt.status === 'interrupted' && (
              <p className="muted">Its server or worker went away while it ran. That used up no attempt.</p>
            )}
            {attempt.error && <Value value={plainText(attempt.error)} />}
          </li>
        ))}
      </ol>
      <ShowMore onClick={showMore} />
    </>
  );
}
