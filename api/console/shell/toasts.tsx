import { createStore } from '@xstate/store';
import { X } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { useStore } from '../client/use-store.ts';
import { useAddress } from '../navigation/address.ts';
import { Link } from '../navigation/link.tsx';
import { IconButton } from '../ui/button.tsx';
import { Notice, type NoticeTone } from '../ui/notice.tsx';
import { shieldFromSecondClick } from '../ui/shield.ts';

interface Toast {
  tone: NoticeTone;
  text: string;
  link?: { label: string; href: string };
}

const shownMs = 5000;

export const toasts = createStore({
  context: { all: [] as Toast[] },
  on: {
    shown({ all }, toast: Toast, enqueue) {
      // An error stays until the user dismisses it or leaves the page.
      if (toast.tone !== 'bad') enqueue.effect(() => setTimeout(dismiss, shownMs, toast));
      return { all: [...all.filter(({ text }) => text !== toast.text).slice(-2), toast] };
    },
    /** Takes a toast away because what it says is no longer so. */
    withdrawn: ({ all }, { text }: { text: string }) => ({ all: all.filter((each) => each.text !== text) }),
    dismissed: ({ all }, { toast }: { toast: Toast }) => ({ all: all.filter((each) => each !== toast) }),
  },
});

function dismiss(toast: Toast): void {
  toasts.trigger.dismissed({ toast });
}

/** A toast may cover a gate's buttons. */
function close(toast: Toast): void {
  shieldFromSecondClick();
  dismiss(toast);
}

export function Toasts(): ReactNode {
  // An error is about the page that it was shown on.
  const { pathname } = useAddress();
  // biome-ignore lint/correctness/useExhaustiveDependencies: leaving a page is the occasion
  useEffect(
    () => () =>
      toasts
        .get()
        .context.all.filter(({ tone }) => tone === 'bad')
        .forEach(dismiss),
    [pathname],
  );
  return (
    <div className="toasts" aria-live="polite">
      {useStore(toasts).context.all.map((toast) => (
        <Notice
          key={toast.text}
          tone={toast.tone}
          action={<IconButton icon={X} label="Dismiss" onClick={() => close(toast)} />}
        >
          {toast.text} {toast.link && <Link href={toast.link.href}>{toast.link.label}</Link>}
        </Notice>
      ))}
    </div>
  );
}
