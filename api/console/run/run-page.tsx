import './run.css';
import { type ReactNode, use, useMemo, useState } from 'react';
import type { PipelineRun } from '../../../machines/run.ts';
import type { PipelineDefinition } from '../../../machines/template/model.ts';
import { scopesOf } from '../../../machines/template/scopes.ts';
import { useEntries } from '../client/use-entries.ts';
import { once, useLive } from '../client/use-live.ts';
import { useRun } from '../client/use-run.ts';
import { Gates, GatesOfRun } from '../gates/run-gates.tsx';
import { WaitingRuns } from '../gates/waiting-runs.ts';
import { path, useParam } from '../navigation/address.ts';
import { Loaded } from '../ui/loaded.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { type HistoryEntry, withIndices } from './history.ts';
import { HistorySlider } from './history-slider.tsx';
import { RunGraph } from './run-graph.tsx';
import { RunHeader } from './run-header.tsx';
import { RunInspector } from './run-inspector.tsx';
import { culpritOf, RunNotices } from './run-notices.tsx';
import type { RunView } from './run-view.ts';
import { StepInspector } from './step-inspector.tsx';
import { Timeline } from './timeline.tsx';
import { usePastRun } from './use-past-run.ts';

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
  const entries = useEntries<HistoryEntry>(path`runs/${live.id}/events`, live);
  const scopes = useMemo(() => scopesOf(template), [template]);
  const history = useMemo(() => entries?.map((entry) => withIndices(entry, scopes)) ?? [], [entries, scopes]);
  const [seq, goTo] = useState<number>();
  const past = usePastRun(live.id, seq);
  // A failed run opens on the step that failed it. `?step=` with no id selects the run as a whole.
  const selectedStepId = useParam('step') ?? culpritOf(live)?.id;
  const moment = past && history[past.seq - 1];
  const view: RunView = { template, live, shown: past?.run ?? live, history, moment, goTo, selectedStepId };

  const stepIndex = live.steps.findIndex(({ id }) => id === selectedStepId);
  const askingChildren = use(WaitingRuns).value?.items.filter((run) => run.parentPipelineRunId === live.id);

  return (
    <div className="page full">
      <RunHeader view={view} />
      <RunNotices run={live} />
      <div className="run-layout">
        <div className="run-gates">
          <Gates run={live} />
          {askingChildren?.toReversed().map(({ id }) => (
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
        <section className="card pane run-details" aria-label="Details">
          {stepIndex >= 0 ? <StepInspector view={view} index={stepIndex} /> : <RunInspector view={view} />}
        </section>
      </div>
    </div>
  );
}
