import { CircleCheck, CircleDashed } from 'lucide-react';
import type { ReactNode } from 'react';
import { type ApprovalPolicy, describeApproval } from '../../../machines/template/approval.ts';

/** Shows who has approved a gate so far, how many more it needs, and who may answer. */
export function Votes({ approval }: { approval: ApprovalPolicy & { approvedBy: string[] } }): ReactNode {
  const { quorum, approvedBy } = approval;
  return (
    <div className="votes">
      {quorum > 1 && (
        <ul className="tags" aria-label="Approvals">
          <li>
            <b>
              {approvedBy.length} of {quorum} approvals
            </b>
          </li>
          {approvedBy.map((name) => (
            <li key={name} className="badge" data-tone="good">
              <CircleCheck />
              {name}
            </li>
          ))}
          <li className="badge" data-tone="idle">
            <CircleDashed />
            {quorum - approvedBy.length} more needed
          </li>
        </ul>
      )}
      <p className="muted">{describeApproval({ ...approval, quorum: 1 })}</p>
    </div>
  );
}
