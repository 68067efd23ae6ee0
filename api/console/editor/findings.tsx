import { CircleCheck, CircleX, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Issue } from '../../../machines/template/issue.ts';
import { counted } from '../ui/figures.ts';

interface Props {
  /** This is undefined before the first check. */
  issues: Issue[] | undefined;
  current: Issue | undefined;
  onPick(issue: Issue): void;
}

export function Findings({ issues, current, onPick }: Props): ReactNode {
  const count = (severity: Issue['severity']): string[] => {
    const found = issues?.filter((issue) => issue.severity === severity).length;
    return found ? [counted(found, severity)] : [];
  };
  const summary = [...count('error'), ...count('warning')].join(', ') || 'No problems found';
  return (
    <div className="findings">
      <p className="findings-summary" role="status">
        {issues?.length === 0 && <CircleCheck className="status-icon" data-tone="good" />}
        {issues ? summary : 'Checking…'}
      </p>
      <ul aria-label="Findings">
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
