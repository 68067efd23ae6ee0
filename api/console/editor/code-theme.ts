import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import type { Extension } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import { tags } from '@lezer/highlight';

const panel = { background: 'var(--surface)', color: 'var(--text)', borderColor: 'var(--line-strong)' };

/**
 * The theme uses the page's CSS variables, which reach into the editor's shadow root, so it also works in dark mode.
 */
export const codeTheme: Extension = [
  EditorView.theme({
    '&': { height: '100%', fontSize: 'var(--text-s)' },
    '&.cm-focused': { outline: 'none' },
    '.cm-scroller': { fontFamily: 'var(--mono)', lineHeight: '1.6' },
    '.cm-content': { padding: 'var(--space-3) 0', caretColor: 'var(--text)' },
    '.cm-line': { paddingLeft: 'var(--space-3)' },
    '.cm-gutters': { background: 'var(--sunken)', color: 'var(--muted)', borderColor: 'var(--line)' },
    '.cm-lineNumbers .cm-gutterElement': { padding: '0 var(--space-2) 0 0' },
    '.cm-activeLine': { background: 'color-mix(in srgb, var(--accent) 6%, transparent)' },
    '.cm-tooltip': { ...panel, maxWidth: '60ch', borderRadius: 'var(--radius-m)', fontFamily: 'var(--sans)' },
    '.cm-tooltip-autocomplete ul li[aria-selected]': { background: 'var(--accent-fill)', color: 'white' },
    // Where a description has no room beside the completions, it would cover them.
    '.cm-completionInfo-left-narrow, .cm-completionInfo-right-narrow': { display: 'none' },
    '.cm-panels': panel,
    '.cm-textfield': panel,
    '.cm-button': panel,
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.propertyName, color: 'var(--accent)' },
      { tag: tags.string, color: 'var(--good)' },
      { tag: [tags.labelName, tags.typeName], color: 'var(--wait)' },
      { tag: tags.comment, color: 'var(--muted)', fontStyle: 'italic' },
      { tag: [tags.punctuation, tags.meta], color: 'var(--muted)' },
    ]),
  ),
];
