import { createAtom } from '@xstate/store';
import type { ReactNode } from 'react';
import { shieldFromSecondClick } from '../client/use-action.ts';
import { useStore } from '../client/use-store.ts';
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

export function Confirmation(): ReactNode {
  const question = useStore(asked);
  if (!question) return null;
  const answer = (yes: boolean): void => {
    shieldFromSecondClick();
    asked.set(undefined);
    question.resolve(yes);
  };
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
