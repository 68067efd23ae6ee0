import type { ComponentProps, MouseEvent, ReactNode } from 'react';
import { navigate } from './address.ts';

interface Props extends ComponentProps<'a'> {
  href: string;
  /** Use this for a change within a page, which should not add an entry to the browser's history. */
  replace?: boolean;
}

export function Link({ href, replace, ...rest }: Props): ReactNode {
  const follow = (event: MouseEvent): void => {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(href, { replace });
  };
  return <a {...rest} href={href} onClick={follow} />;
}
