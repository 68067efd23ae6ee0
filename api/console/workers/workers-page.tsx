import { Server, ServerOff } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Page } from '../client/request.ts';
import { type Live, useLive } from '../client/use-live.ts';
import { hrefOf } from '../navigation/address.ts';
import { Empty } from '../ui/empty.tsx';
import { counted } from '../ui/figures.ts';
import { Loaded } from '../ui/loaded.tsx';
import { PageHeader } from '../ui/page-header.tsx';
import { When } from '../ui/time.tsx';

/** This is an item of `GET /v1/workers`. */
interface Queue {
  name: string;
  backlog: number;
  workers: { id: string; lastSeenAt: string }[];
}

export function WorkersPage(): ReactNode {
  const queues = useLive<Page<Queue>>('workers', 3000);
  return (
    <div className="page">
      <PageHeader title="Workers" trail={[{ label: 'Runs', href: hrefOf('') }]}>
        A step with <code>runsOn</code> waits in that queue until one of its workers takes it.
      </PageHeader>
      <section className="card" aria-label="Queues">
        <Queues queues={queues} />
      </section>
    </div>
  );
}

function Queues({ queues }: { queues: Live<Page<Queue>> }): ReactNode {
  switch (queues.refusal?.code) {
    case 'not-configured':
      return (
        <Empty icon={Server} title="This server has no workers">
          It executes every step itself. To use other machines, set <code>temporal</code> in <code>runchart.yaml</code>.
        </Empty>
      );
    case 'temporal-unavailable':
      return (
        <Empty icon={ServerOff} title="The queues cannot be listed">
          {queues.refusal.message}. Steps that have begun go on, and the others wait.
        </Empty>
      );
    default:
      return <Loaded live={queues}>{({ items }) => <QueueTable queues={items} />}</Loaded>;
  }
}

function QueueTable({ queues }: { queues: Queue[] }): ReactNode {
  if (queues.length === 0) {
    return (
      <Empty icon={Server} title="No queues yet">
        A queue is listed once a template, a token or a worker names it.
      </Empty>
    );
  }
  return (
    <div className="table-frame">
      <table className="table">
        <thead>
          <tr>
            <th>Queue</th>
            <th>Workers</th>
            <th className="figure">Waiting</th>
          </tr>
        </thead>
        <tbody>
          {queues.map(({ name, backlog, workers }) => (
            <tr key={name}>
              <td className="lead">
                <span className="name">{name}</span>
              </td>
              <td>
                {workers.map(({ id, lastSeenAt }) => (
                  <p key={id}>
                    {id}{' '}
                    <span className="muted">
                      seen <When at={lastSeenAt} />
                    </span>
                  </p>
                ))}
                {workers.length === 0 && (
                  <span className="badge" data-tone={backlog > 0 ? 'bad' : 'idle'}>
                    No worker
                  </span>
                )}
              </td>
              <td className="figure">{counted(backlog, 'step')}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
