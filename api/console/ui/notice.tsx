import { CircleAlert, CircleCheck, Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';

const icons = { good: CircleCheck, bad: CircleAlert, wait: TriangleAlert, busy: Info };

export type NoticeTone = keyof typeof icons;

export function Notice({
  tone,
  action,
  children,
}: {
  tone: NoticeTone;
  action?: ReactNode;
  children: ReactNode;
}): ReactNode {
  const Icon = icons[tone];
  return (
    <div className="notice" data-tone={tone} role={tone === 'bad' ? 'alert' : undefined}>
      <Icon />
      <div className="notice-text">{children}</div>
      {action}
    </div>
  );
}
