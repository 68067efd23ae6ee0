import type { ReactNode } from 'react';
import { RunLog } from '../logs/run-log.tsx';
import { RunList } from '../runs/run-list.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { Values } from '../ui/values.tsx';
import { Artifacts, storesArtifacts } from './artifacts.tsx';
import { HistoryList } from './history-list.tsx';
import type { RunView } from './run-view.ts';

/** The run as a whole, shown while no step is chosen. */
export function RunInspector({ view }: { view: RunView }): ReactNode {
  const { live, shown, history } = view;
  const hasChildren = history.some(
    (entry) => entry.type === 'step.suspended' && entry.spawns?.some(({ kind }) => kind === 'child'),
  );
  return (
    <Tabs
      label="Details of the run"
      tabs={[
        { label: 'State', content: <Values of={shown.state} none="No step has written to the state yet." /> },
        { label: 'Log', content: <RunLog run={live} version={history.length} /> },
        storesArtifacts(view.template) && { label: 'Artifacts', content: <Artifacts view={view} /> },
        { label: 'History', content: <HistoryList view={view} entries={history} /> },
        { label: 'Input', content: <Values of={live.input} none="This run was given no input." /> },
        hasChildren && {
          label: 'Children',
          content: (
            <RunList
              filter={{ parentPipelineRunId: live.id }}
              none={<p className="none">Its children have been deleted.</p>}
            />
          ),
        },
      ]}
    />
  );
}
