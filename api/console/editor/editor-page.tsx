import type { ReactNode } from 'react';
import { once, useLive, useLiveList } from '../client/use-live.ts';
import { path } from '../navigation/address.ts';
import type { Source, Template } from '../templates/template.ts';
import { Loaded } from '../ui/loaded.tsx';
import { Editor } from './editor.tsx';
import { useKeptEdit } from './use-draft.ts';

const starterWith = (id: string): string => `id: ${id}
name: Say hello
inputs:
  - { key: name, defaultValue: world }
steps:
  - id: greet
    run: echo "Hello, {{name}}"
    outputKey: greeting

  - id: review
    after: greet
    ask: Is "{{greeting}}" friendly enough?
`;

/** Edits the template with this id, or a new one. */
export function EditorPage({ id }: { id: string | undefined }): ReactNode {
  return id === undefined ? <NewEditor /> : <StoredEditor id={id} />;
}

/** The starter gets an id that no template has, so that saving it as it is replaces nothing. */
function NewEditor(): ReactNode {
  const freeId = (taken: Template[]): string => {
    const ids = new Set(taken.map(({ id }) => id));
    let id = 'my_pipeline';
    for (let number = 2; ids.has(id); number++) id = `my_pipeline_${number}`;
    return id;
  };
  return (
    <Loaded live={useLiveList<Template>('templates', once)}>
      {({ items }) => <Editor source={starterWith(freeId(items))} />}
    </Loaded>
  );
}

function StoredEditor({ id }: { id: string }): ReactNode {
  const template = useLive<Template>(path`templates/${id}`, once);
  const source = useLive<Source>(path`templates/${id}/source`, once);
  const kept = useKeptEdit(id);
  // An unsaved edit stays within reach after someone has deleted its template.
  if (kept && template.refusal?.code === 'not-found') return <Editor template={{ id, name: id }} source={kept.base} />;
  return (
    <Loaded live={template}>
      {(template) => (
        <Loaded live={source}>{({ text, file }) => <Editor template={template} source={text} file={file} />}</Loaded>
      )}
    </Loaded>
  );
}
