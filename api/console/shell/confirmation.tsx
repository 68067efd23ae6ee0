import { createAtom } from '@xstate/store';
import { type ReactNode, useEffect } from 'react';
import { useStore } from '../client/use-store.ts';
import { useAddress } from '../navigation/address.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';

interface Question {
  title: string;
  text: string;
  /** This is the label of the button that confirms. */
  action: string;
}

const asked = createAtom<(Question & { resolve(yes: boolean): void }) | undefined>(undefined);

/** Asks before something that cannot be undone. */
export function confirmed(question: Question): Promise<boolean> {
  return new Promise((resolve) => asked.set({ ...question, resolve }));
}

function answer(yes: boolean): void {
  asked.get()?.resolve(yes);
  asked.set(undefined);
}

export function Confirmation(): ReactNode {
  const question = useStore(asked);
  // Back works while a dialog is open, and "this run" would then seem to mean another.
  const { href } = useAddress();
  // biome-ignore lint/correctness/useExhaustiveDependencies: the question must close whenever the address changes
  useEffect(() => () => answer(false), [href]);
  if (!question) return null;
  return (
    <Dialog title={question.title} onClose={() => answer(false)}>
      <p className="muted lines">{question.text}</p>
      <div className="actions end">
        <Button onClick={() => answer(false)}>Go back</Button>
        <Button tone="danger" onClick={() => answer(true)}>
          {question.action}
        </Button>
      </div>
    </Dialog>
  );
}
