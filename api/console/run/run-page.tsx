import './run.css';
import { type ReactNode, useEffect, useMemo, useRef, useState } from 'react';
import type { PipelineRun } from '../../../machines/run.ts';
import { allStepsOf, type PipelineDefinition } from '../../../machines/template/model.ts';
import { scopesOf } from '../../../machines/template/scopes.ts';
import { useEntries } from '../client/use-catch-up.ts';
import { once, useLive } from '../client/use-live.ts';
import { useRun } from '../client/use-run.ts';
import { Gates, GatesOfRun } from '../gates/run-gates.tsx';
import { useWaitingDescendants } from '../gates/use-waiting-descendants.ts';
import { path, useParam } from '../navigation/address.ts';
import { Loaded } from '../ui/loaded.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { type HistoryEntry, hasChildren, withIndices } from './history.ts';
import { HistorySlider } from './history-slider.tsx';
import { type ItemList, isLoop } from './loops.ts';
import { RunGraph } from './run-graph.tsx';
import { RunHeader } from './run-header.tsx';
import { RunInspector } from './run-inspector.tsx';
import { culpritOf, RunNotices } from './run-notices.tsx';
import type { RunView } from './run-view.ts';
import { StepInspector } from './step-inspector.tsx';
import { Timeline } from './timeline.tsx';
import { usePastRun } from './use-past-run.ts';
import { useRunList } from './use-run-list.ts';

export function RunPage({ id }: { id: string }): ReactNode {
  const run = useRun(id);
  const template = useLive<PipelineDefinition>(path`runs/${id}/template`, once);
  return (
    <Loaded live={run}>
      {(live) => <Loaded live={template}>{(template) => <Run live={live} template={template} />}</Loaded>}
    </Loaded>
  );
}

function Run({ live, template }: { live: PipelineRun; template: PipelineDefinition }): ReactNode {
  const entries = useEntries<HistoryEntry>(path`runs/${live.id}/events`, live).value;
  const scopes = useMemo(() => scopesOf(template), [template]);
  const history = useMemo(() => entries?.map((entry) => withIndices(entry, scopes)) ?? [], [entries, scopes]);
  const [seq, goTo] = useState<number>();
  const past = usePastRun(live.id, seq);
  // A failed run opens on the step and the item that failed it. `?step=` with no id selects the run as a whole.
  const [stepParam, addressParam] = [useParam('step'), useParam('address')];
  const culprit = stepParam === undefined ? culpritOf(live) : undefined;
  const selectedStepId = stepParam ?? culprit?.id;
  const failedInstance = culprit?.instances?.find(
    ({ status, error }) => status === 'failed' && error && live.error?.endsWith(error),
  );
  const selectedAddress = culprit ? failedInstance?.address : addressParam;
  const moment = past && history[past.seq - 1];
  const failedItems = live.steps.some(isLoop) ? { status: 'failed', limit: 1 } : undefined;
  const counts = useRunList<ItemList>({ live, history }, 'items', failedItems).value?.failures;
  const failures = useMemo(() => (past ? [] : (counts ?? [])), [past, counts]);
  const shown = past?.run ?? live;
  const view: RunView = { template, live, shown, history, moment, goTo, selectedStepId, selectedAddress, failures };

  // On a narrow screen the details lie below the graph, where a tap would seem to have done nothing.
  const details = useRef<HTMLElement>(null);
  const choice = stepParam && (addressParam ?? stepParam);
  const earlierChoice = useRef(choice);
  useEffect(() => {
    if (choice && choice !== earlierChoice.current) details.current?.scrollIntoView({ block: 'nearest' });
    earlierChoice.current = choice;
  }, [choice]);

  const step = shown.steps.find(({ id }) => id === selectedStepId);
  const definition = allStepsOf(template).find(({ id }) => id === selectedStepId);
  const waitingIds = useWaitingDescendants(live.id, hasChildren(history));

  return (
    <div className="page full">
      <RunHeader view={view} />
      <RunNotices view={view} />
      <div className="run-layout">
        <div className="run-gates">
          <Gates run={live} />
          {waitingIds.map((id) => (
            <GatesOfRun key={id} id={id} />
          ))}
        </div>
        <section className="card pane run-steps" aria-label="Steps">
          <Tabs
            label="Views of the steps"
            tabs={[
              { label: 'Graph', content: <RunGraph view={view} /> },
              { label: 'Timeline', content: <Timeline view={view} /> },
            ]}
          />
          <HistorySlider history={history} seq={seq} goTo={goTo} />
        </section>
        <section ref={details} className="card pane run-details" aria-label="Details">
          {step && definition ? (
            <StepInspector key={step.id} view={view} step={step} definition={definition} />
          ) : (
            <RunInspector view={view} />
          )}
        </section>
      </div>
    </div>
  );
}
