import type { ReactNode } from 'react';
import type { AuditEntry } from '../../audit.ts';
import { hrefWith, setParams, useParam } from '../navigation/address.ts';
import { Link } from '../navigation/link.tsx';
import { RunLink, runHref } from '../runs/run-link.tsx';
import { When } from '../ui/time.tsx';

const runOperations = new Map([
  ['start', 'Start a run'],
  ['submit', 'Answer a gate'],
  ['retry', 'Retry a run'],
  ['cancel', 'Cancel a run'],
  ['fork', 'Fork a run'],
  ['kill', 'Kill a step'],
  ['send', 'Send an event to a run'],
]);

/** Any other operation, such as a plugin's, is shown by its own name. */
const titles = new Map([
  ...runOperations,
  ['retryRuns', 'Retry several runs'],
  ['cancelRuns', 'Cancel several runs'],
  ['deleteRun', 'Delete a run'],
  ['putTemplate', 'Save a template'],
  ['setTemplateEnabled', 'Turn a template on or off'],
  ['deleteTemplate', 'Delete a template'],
  ['setTriggerEnabled', 'Turn a trigger on or off'],
  ['receiveWebhook', 'Receive a webhook'],
  ['replayDelivery', 'Replay a delivery'],
  ['publish', 'Publish an event'],
  ['putRepo', 'Register a repository'],
  ['createToken', 'Create a token'],
  ['revokeToken', 'Revoke a token'],
  ['signIn', 'Sign in'],
  ['signOut', 'Sign out'],
]);

const maxLinkedRuns = 10;

/** Sets `?operation=`. */
export function OperationFilter(): ReactNode {
  const current = useParam('operation') ?? '';
  return (
    <select
      aria-label="Change"
      value={current}
      onChange={({ target }) => setParams({ operation: target.value || undefined })}
    >
      {[...new Set(['', ...titles.keys(), current])].map((name) => (
        <option key={name} value={name}>
          {titles.get(name) ?? (name || 'Any change')}
        </option>
      ))}
    </select>
  );
}

export function AuditRow({ entry }: { entry: AuditEntry }): ReactNode {
  const { at, actor, operation, target, details, outcome } = entry;
  const { runIds, ...others } = details;
  const changed = Array.isArray(runIds) ? runIds : [];
  return (
    <tr>
      <td className="lead">
        <Link className="name" href={hrefWith({ operation })} title={operation}>
          {titles.get(operation) ?? operation}
        </Link>
        {target && (
          <Link href={hrefWith({ target })}>
            <code>{target}</code>
          </Link>
        )}
        {outcome !== 'done' && (
          <span className="badge" data-tone={outcome === 'refused' ? 'bad' : 'wait'}>
            {outcome === 'refused' ? 'Refused' : 'Outcome unknown'}
          </span>
        )}
        <p className="details muted">
          {Object.entries(others).map(([name, value]) => (
            <span key={name}>{`${name}: ${value}`}</span>
          ))}
          {target && outcome === 'done' && runOperations.has(operation) && (
            <Link href={runHref(target)}>Open the run</Link>
          )}
          {changed.slice(0, maxLinkedRuns).map((id) => (
            <RunLink key={id} id={id} />
          ))}
          {changed.length > maxLinkedRuns && <span>and {changed.length - maxLinkedRuns} more</span>}
        </p>
      </td>
      <td>
        {actor === null ? <span className="muted">Nobody named</span> : <Link href={hrefWith({ actor })}>{actor}</Link>}
      </td>
      <td className="figure">
        <When at={at} />
      </td>
    </tr>
  );
}
