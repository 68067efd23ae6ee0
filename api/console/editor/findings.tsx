import { CircleCheck, CircleX, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { SaveEffect } from '../../../machines/save-preview.ts';
import type { Issue } from '../../../machines/template/issue.ts';
import { counted } from '../ui/figures.ts';

interface Props {
  /** This is undefined before the first check. */
  issues: Issue[] | undefined;
  effects: SaveEffect[];
  /** The issues and effects are those of an earlier text. */
  isPending: boolean;
  current: Issue | undefined;
  onPick(issue: Issue): void;
}

export function Findings({ issues, effects, isPending, current, onPick }: Props): ReactNode {
  const count = (severity: Issue['severity']): string[] => {
    const found = issues?.filter((issue) => issue.severity === severity).length;
    return found ? [counted(found, severity)] : [];
  };
  const notes = effects.length > 0 ? [`${counted(effects.length, 'thing')} to know before saving`] : [];
  const summary = [...count('error'), ...count('warning'), ...notes].join(', ');
  const isClean = issues?.length === 0 && effects.length === 0 && !isPending;
  return (
    <div className="findings">
      <p className="findings-summary" role="status">
        {isClean && <CircleCheck className="status-icon" data-tone="good" />}
        {isClean ? 'No problems found' : summary || 'Checking…'}
      </p>
      <ul aria-label="Findings">
        {effects.map(({ message }) => (
          <li key={message} className="save-effect">
            <TriangleAlert className="status-icon" data-tone="wait" />
            {message}
          </li>
        ))}
        {issues?.map((issue) => (
          <li key={`${issue.line}:${issue.column} ${issue.message}`}>
            <button type="button" aria-current={issue === current} onClick={() => onPick(issue)}>
              {issue.severity === 'error' ? (
                <CircleX className="status-icon" data-tone="bad" />
              ) : (
                <TriangleAlert className="status-icon" data-tone="wait" />
              )}
              <span>
                {issue.message}
                <small>
                  {[issue.severity, issue.code, issue.line && `line ${issue.line}`].filter(Boolean).join(' · ')}
                </small>
              </span>
            </button>
          </li>
        ))}
      </ul>
    </div>
  );
}
