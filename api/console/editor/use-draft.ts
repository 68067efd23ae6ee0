import { use, useEffect, useState } from 'react';
import { CallerContext } from '../client/caller.ts';
import { currentWorkspace, root } from '../navigation/address.ts';
import { toasts } from '../shell/toasts.tsx';
import { asEdited } from './save.ts';

interface Edit {
  text: string;
  /** The stored text that the edit began with. */
  base: string;
}

export interface Draft extends Edit {
  isChanged: boolean;
  wasRestored: boolean;
  change(text: string): void;
  markSaved(text: string): void;
  /** Drops the changes, and begins again from this stored text. */
  reset(text: string): void;
}

const unsavedText = 'Your changes are not saved. The editor will have them when you return.';

function useDraftKey(id: string | undefined): string {
  const workspace = use(CallerContext).workspace ?? currentWorkspace() ?? 'default';
  return `runchart:${root}:draft:${JSON.stringify([workspace, id])}`;
}

/** Gives the unsaved edit that this browser had when the page was opened. */
export function useKeptEdit(id: string | undefined): Edit | null {
  const key = useDraftKey(id);
  return useState<Edit | null>(() => JSON.parse(localStorage.getItem(key) ?? 'null'))[0];
}

/** The text being edited. Until it is saved or discarded, this browser keeps it, through a reload or a sign-out. */
export function useDraft(id: string | undefined, source: string): Draft {
  const key = useDraftKey(id);
  const kept = useKeptEdit(id);
  const [stored, setStored] = useState(() => asEdited(source));
  const [restored, setRestored] = useState(kept);
  const [edit, setEdit] = useState(restored ?? { text: stored, base: stored });
  const isChanged = edit.text !== stored;

  const keep = (next: Edit, saved: string): void => {
    setEdit(next);
    try {
      if (next.text === saved) localStorage.removeItem(key);
      else localStorage.setItem(key, JSON.stringify(next));
    } catch {
      toasts.trigger.shown({
        tone: 'bad',
        text: 'This browser has no room to keep your changes. Save before you leave.',
      });
    }
  };

  useEffect(() => {
    if (!isChanged) return;
    toasts.trigger.withdrawn({ text: unsavedText });
    const warn = (event: Event): void => event.preventDefault();
    addEventListener('beforeunload', warn);
    return () => {
      removeEventListener('beforeunload', warn);
      if (localStorage.getItem(key) === null) return;
      toasts.trigger.shown({ tone: 'wait', text: unsavedText });
    };
  }, [isChanged, key]);

  return {
    ...edit,
    isChanged,
    wasRestored: restored !== null && isChanged,
    change: (text) => keep({ text, base: isChanged ? edit.base : stored }, stored),
    markSaved(text) {
      setStored(text);
      setRestored(null);
      // The user may have typed on while it was being saved.
      setEdit((now) => ({ ...now, base: text }));
      if (JSON.parse(localStorage.getItem(key) ?? '{}').text === text) localStorage.removeItem(key);
    },
    reset(text) {
      setStored(text);
      setRestored(null);
      keep({ text, base: text }, text);
    },
  };
}
