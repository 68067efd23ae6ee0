import { Search, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import type { PipelineRun } from '../../../machines/run.ts';
import { useLive } from '../client/use-live.ts';
import { hrefWith, path } from '../navigation/address.ts';
import { useTemplates } from '../templates/template.ts';
import { LinkButton } from '../ui/button.tsx';
import { Empty } from '../ui/empty.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { RunTable } from './run-table.tsx';

const maxSuggestions = 12;

/** A short id looks like a commit's, so if no run has it, the text is offered as an input. */
export function RunWithId({ id }: { id: string }): ReactNode {
  const run = useLive<PipelineRun>(path`runs/${id}`, 3000);
  if (run.refusal?.code === 'not-found') return <Suggestions text={id} isId />;
  return <Loaded live={run}>{(found) => <RunTable runs={[found]} />}</Loaded>;
}

/** Runs are found by the whole value of a named input, so this offers the searches that bare text may stand for. */
export function Suggestions({ text, isId }: { text: string; isId?: boolean }): ReactNode {
  const templates = useTemplates(false).value?.items ?? [];
  const keys = new Set(templates.flatMap(({ inputs = [] }) => inputs.map(({ key }) => key)));
  const named = templates.filter(({ id, name }) => `${id} ${name}`.toLowerCase().includes(text.toLowerCase()));
  const choices = [
    ...named.map(({ id }) => ({ label: `Runs of ${id}`, query: { q: undefined, template: id } })),
    ...[...keys].map((key) => ({ label: `${key}=${text}`, query: { q: `${key}=${text}` } })),
  ];
  const links = (
    <div className="actions suggestions">
      {choices.slice(0, maxSuggestions).map(({ label, query }) => (
        <LinkButton key={label} replace href={hrefWith(query)}>
          {label}
        </LinkButton>
      ))}
    </div>
  );
  return (
    <Empty
      icon={isId ? SearchX : Search}
      title={isId ? 'No run has this id' : 'Which input has this value?'}
      action={links}
    >
      Search for a run's id, or for an input with its whole value, such as <code>branch=main</code>.
    </Empty>
  );
}
