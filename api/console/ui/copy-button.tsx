import { Copy } from 'lucide-react';
import type { ReactNode } from 'react';
import { toasts } from '../shell/toasts.tsx';
import { IconButton } from './button.tsx';

export function CopyButton({ text, what }: { text: string; what: string }): ReactNode {
  // Over plain HTTP to another host, a browser has no clipboard.
  if (!isSecureContext) return null;
  const copy = (): Promise<void> =>
    navigator.clipboard.writeText(text).then(
      () => toasts.trigger.shown({ tone: 'good', text: `Copied ${what}` }),
      (error) => toasts.trigger.shown({ tone: 'bad', text: error.message }),
    );
  return <IconButton icon={Copy} label={`Copy ${what}`} onClick={copy} />;
}
