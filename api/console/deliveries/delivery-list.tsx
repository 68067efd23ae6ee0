import './deliveries.css';
import { Braces, RotateCcw } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Json } from '../../../machines/json.ts';
import type { Delivery } from '../../../machines/trigger.ts';
import { useLack } from '../client/caller.ts';
import { sendOnce } from '../client/send-once.ts';
import { useAction } from '../client/use-action.ts';
import { useGrowingList } from '../client/use-growing-list.ts';
import { once, useLive } from '../client/use-live.ts';
import { path, type Query, withQuery } from '../navigation/address.ts';
import { RunLink, runHref } from '../runs/run-link.tsx';
import { toasts } from '../shell/toasts.tsx';
import { Button, IconButton } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { ShowMore } from '../ui/show-more.tsx';
import { StatusBadge } from '../ui/status.tsx';
import { SteadyButtons } from '../ui/steady-buttons.tsx';
import { When } from '../ui/time.tsx';
import { Value } from '../ui/values.tsx';

/** The deliveries that fit a filter of `GET /v1/deliveries`, kept current. */
export function DeliveryList({ filter, none }: { filter: Query; none: ReactNode }): ReactNode {
  const deliveries = useGrowingList<Delivery>(withQuery('deliveries', filter), 3000);
  const replays = Map.groupBy(deliveries.value?.items ?? [], ({ replayOf }) => replayOf);
  const table = (items: Delivery[]): ReactNode => (
    <div className="table-frame">
      <table className="table deliveries">
        <thead>
          <tr>
            <th className="delivery-status">Status</th>
            <th>Delivery</th>
            <th className="figure">Received</th>
            <th className="delivery-actions">
              <span className="unseen">Actions</span>
            </th>
          </tr>
        </thead>
        <tbody>
          {items.map((delivery) => (
            <Row key={delivery.id} delivery={delivery} replays={replays.get(delivery.id) ?? []} />
          ))}
        </tbody>
      </table>
    </div>
  );
  return (
    <>
      <Loaded live={deliveries}>{({ items }) => (items.length > 0 ? table(items) : none)}</Loaded>
      <ShowMore onClick={deliveries.showMore} />
    </>
  );
}

function Row({ delivery, replays }: { delivery: Delivery; replays: Delivery[] }): ReactNode {
  const { id, status, templateId, type, event, reason, runId, replayOf, receivedAt } = delivery;
  const [showsData, setShowsData] = useState(false);
  const { isBusy, perform } = useAction('The delivery was not replayed');
  const lack = useLack('run');
  // A filter may hide the replays from the list, so the row remembers those that it has made.
  const [made, setMade] = useState<Delivery[]>([]);
  const replayRunIds = new Set([...made, ...replays].flatMap((each) => each.runId ?? []).sort());
  const replay = async (): Promise<void> => {
    const again = await sendOnce<Delivery>(path`deliveries/${id}/replay`);
    setMade((before) => [...before, again]);
    const link = again.runId === null ? undefined : { label: 'Open its run', href: runHref(again.runId) };
    toasts.trigger.shown(
      again.status === 'dispatched' || again.status === 'pending'
        ? { tone: 'good', text: `Replayed. ${again.reason ?? ''}`, link }
        : { tone: 'bad', text: `The replay started nothing. ${again.reason}` },
    );
  };
  return (
    <tr>
      <td>
        <StatusBadge status={status} />
      </td>
      <td className="lead">
        <b>{templateId ?? 'GitHub'}</b>
        <span className="tag">{event && event !== type ? `${type}: ${event}` : type}</span>
        {replayOf && <span className="tag">A replay</span>}
        <p className="muted delivery-outcome">
          {runId && (
            <>
              Run <RunLink id={runId} />{' '}
            </>
          )}
          {reason}
        </p>
        {[...replayRunIds].map((replayRunId) => (
          <p key={replayRunId} className="muted delivery-outcome">
            Replayed as the run <RunLink id={replayRunId} />
          </p>
        ))}
      </td>
      <td className="figure">
        <When at={receivedAt} />
      </td>
      <td>
        <SteadyButtons className="actions end">
          <IconButton icon={Braces} label="Show what it brought" onClick={() => setShowsData(true)} />
          {status !== 'rejected' && (
            <Button icon={RotateCcw} lack={lack} disabled={isBusy} onClick={() => perform(replay)}>
              Replay
            </Button>
          )}
        </SteadyButtons>
        {showsData && <DataDialog id={id} onClose={() => setShowsData(false)} />}
      </td>
    </tr>
  );
}

function DataDialog({ id, onClose }: { id: string; onClose(): void }): ReactNode {
  const delivery = useLive<{ data: Json }>(path`deliveries/${id}`, once);
  return (
    <Dialog title="What the delivery brought" onClose={onClose}>
      <Loaded live={delivery}>{({ data }) => <Value value={data} />}</Loaded>
      <div className="actions end">
        <Button onClick={onClose}>Close</Button>
      </div>
    </Dialog>
  );
}
