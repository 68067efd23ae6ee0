import type { ReactNode } from 'react';
import { once, useLive } from '../client/use-live.ts';
import { path } from '../navigation/address.ts';
import type { Template } from '../templates/template.ts';
import { Loaded } from '../ui/loaded.tsx';
import { Editor } from './editor.tsx';

const starter = `id: hello
name: Say hello
inputs:
  - { key: name, defaultValue: world }
steps:
  - id: greet
    script: echo "Hello, {{name}}"
    outputKey: greeting

  - id: review
    after: greet
    bodyKey: human.gate
    prompt: Is "{{greeting}}" friendly enough?
`;

/** Edits the template with this id, or a new one. */
export function EditorPage({ id }: { id: string | undefined }): ReactNode {
  return id === undefined ? <Editor source={starter} /> : <StoredEditor id={id} />;
}

function StoredEditor({ id }: { id: string }): ReactNode {
  const template = useLive<Template>(path`templates/${id}`, once);
  const source = useLive<{ text: string }>(path`templates/${id}/source`, once);
  return (
    <Loaded live={template}>
      {(template) => <Loaded live={source}>{({ text }) => <Editor template={template} source={text} />}</Loaded>}
    </Loaded>
  );
}
