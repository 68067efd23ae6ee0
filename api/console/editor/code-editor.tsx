import { autocompletion, type CompletionContext } from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap, indentLess, indentMore } from '@codemirror/commands';
import { yaml } from '@codemirror/lang-yaml';
import { bracketMatching } from '@codemirror/language';
import { type Diagnostic, lintGutter, lintKeymap, setDiagnostics } from '@codemirror/lint';
import { searchKeymap } from '@codemirror/search';
import { Annotation, EditorState, type Text } from '@codemirror/state';
import { EditorView, highlightActiveLine, keymap, lineNumbers } from '@codemirror/view';
import { type ReactNode, type Ref, useEffect, useEffectEvent, useImperativeHandle, useRef } from 'react';
import type { Issue } from '../../../machines/template/issue.ts';
import type { SchemaDocument } from '../forms/schema.ts';
import { codeTheme } from './code-theme.ts';
import { completeTemplate } from './completion.ts';

export interface CodeEditorHandle {
  goTo(issue: Issue): void;
  /** This does not call `onChange`. Undo brings the old text back. */
  replace(text: string): void;
}

interface Props {
  ref: Ref<CodeEditorHandle>;
  initial: string;
  isReadOnly: boolean;
  /** This is undefined while the issues belong to an older text. The existing marks then move with the typing. */
  issues: Issue[] | undefined;
  /** Fields and values are completed from this. */
  schema: SchemaDocument | undefined;
  onChange(text: string): void;
  /** This is called with the cursor's line whenever the cursor moves. */
  onLine(line: number): void;
  onSave(): void;
}

const replaced = Annotation.define<true>();

/** An issue has a start and no end, so its mark runs to the end of the line. */
function rangeOf({ line = 1, column = 1 }: Issue, doc: Text): { from: number; to: number } {
  const { from, to } = doc.line(Math.min(line, doc.lines));
  return { from: Math.min(from + column - 1, to), to };
}

/** Left to itself, Chromium gives the new text the old text's colour inline, which the content security policy forbids. */
function typeOverSelection({ inputType, data }: InputEvent, view: EditorView): boolean {
  const { state } = view;
  if (inputType !== 'insertText' || data === null || state.selection.main.empty || state.readOnly) return false;
  view.dispatch(state.replaceSelection(data), { userEvent: 'input.type', scrollIntoView: true });
  return true;
}

export function CodeEditor({ ref, initial, isReadOnly, issues, schema, onChange, onLine, onSave }: Props): ReactNode {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(undefined);
  const changed = useEffectEvent(onChange);
  const moved = useEffectEvent(onLine);
  const complete = useEffectEvent((context: CompletionContext) => (schema ? completeTemplate(schema, context) : null));
  const save = useEffectEvent(() => {
    onSave();
    return true;
  });

  const create = useEffectEvent(
    (root: ShadowRoot) =>
      new EditorView({
        doc: initial,
        root,
        parent: root,
        extensions: [
          yaml(),
          codeTheme,
          lintGutter(),
          lineNumbers(),
          history(),
          bracketMatching(),
          autocompletion({ override: [(context) => complete(context)], icons: false }),
          highlightActiveLine(),
          EditorView.lineWrapping,
          EditorState.readOnly.of(isReadOnly),
          EditorView.contentAttributes.of({ 'aria-label': "The template's text", tabindex: '0' }),
          keymap.of([
            { key: 'Mod-s', run: () => save() },
            // Escape and then Tab leaves the editor.
            { key: 'Tab', run: indentMore, shift: indentLess },
            ...defaultKeymap,
            ...historyKeymap,
            ...searchKeymap,
            ...lintKeymap,
          ]),
          EditorView.domEventHandlers({ beforeinput: typeOverSelection }),
          EditorView.updateListener.of(({ docChanged, selectionSet, state, transactions }) => {
            if (docChanged && !transactions.some((each) => each.annotation(replaced))) changed(state.doc.toString());
            if (selectionSet) moved(state.doc.lineAt(state.selection.main.head).number);
          }),
        ],
      }),
  );

  useEffect(() => {
    const element = host.current as HTMLElement;
    // In a shadow root CodeMirror adopts its stylesheet. In the document it would write a <style>, which the
    // content security policy forbids.
    const created = create(element.shadowRoot ?? element.attachShadow({ mode: 'open' }));
    view.current = created;
    return () => created.destroy();
  }, []);

  useEffect(() => {
    if (!issues || !view.current) return;
    const { state } = view.current;
    const marks = issues.map(
      (issue): Diagnostic => ({ ...rangeOf(issue, state.doc), severity: issue.severity, message: issue.message }),
    );
    view.current.dispatch(setDiagnostics(state, marks));
  }, [issues]);

  useImperativeHandle(ref, () => ({
    goTo(issue) {
      view.current?.dispatch({
        selection: { anchor: rangeOf(issue, view.current.state.doc).from },
        scrollIntoView: true,
      });
      view.current?.focus();
    },
    replace: (insert) =>
      view.current?.dispatch({
        changes: { from: 0, to: view.current.state.doc.length, insert },
        annotations: replaced.of(true),
      }),
  }));

  return <div ref={host} className="code" />;
}
