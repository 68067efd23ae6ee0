import { type ReactNode, useId, useLayoutEffect, useRef } from 'react';
import { shieldFromSecondClick } from './shield.ts';

/** A modal dialog, open for as long as it is rendered. */
export function Dialog({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose(): void;
  children: ReactNode;
}): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    shieldFromSecondClick();
    return () => {
      // Closing it before it is removed gives the focus back to where it was.
      element?.close();
      shieldFromSecondClick();
    };
  }, []);
  return (
    <dialog ref={dialog} className="card stack" aria-labelledby={titleId} onCancel={onClose}>
      <h2 id={titleId}>{title}</h2>
      {children}
    </dialog>
  );
}
