import { Inbox } from 'lucide-react';
import type { ReactNode } from 'react';
import type { PipelineRunSummary } from '../../../machines/run.ts';
import { useGrowingList } from '../client/use-growing-list.ts';
import { hrefOf } from '../navigation/address.ts';
import { Button, LinkButton } from '../ui/button.tsx';
import { Empty } from '../ui/empty.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { PageHeader } from '../ui/page-header.tsx';
import { useDrafts } from './drafts.ts';
import { GatesOfRun } from './run-gates.tsx';

export function InboxPage(): ReactNode {
  const waiting = useGrowingList<PipelineRunSummary>('runs?waitingFor=answer', 2000);
  // A run with a typed answer stays, even when newer ones have pushed it off the list. Run ids sort by age.
  const drafted = useDrafts().all.map(({ runId }) => runId);
  const runIds = [...new Set([...drafted, ...(waiting.value?.items.map(({ id }) => id) ?? [])])].sort();
  return (
    <div className="page narrow">
      <PageHeader title="Inbox">Every gate that waits for an answer, in child runs too.</PageHeader>
      <Loaded live={waiting}>
        {() =>
          runIds.length > 0 ? (
            // The oldest gate comes first, so that a new one does not move the button that the user is about to press.
            runIds.map((id) => <GatesOfRun key={id} id={id} />)
          ) : (
            <div className="card">
              <Empty
                icon={Inbox}
                title="Nothing waits for you"
                action={<LinkButton href={hrefOf('')}>See the runs</LinkButton>}
              >
                When a run reaches an <code>ask</code> or <code>human.gate</code> step, its question appears here.
              </Empty>
            </div>
          )
        }
      </Loaded>
      {waiting.showMore && <Button onClick={waiting.showMore}>Show older gates</Button>}
    </div>
  );
}
