import type { LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { Link } from '../navigation/link.tsx';

interface Look {
  tone?: 'primary' | 'danger';
  icon?: LucideIcon;
}

interface Props extends ComponentProps<'button'>, Look {
  /** This says why the button is disabled. */
  lack?: string;
}

export function Button({ tone, icon: Icon, lack, disabled, children, ...rest }: Props): ReactNode {
  return (
    <button type="button" className={`button ${tone ?? ''}`} title={lack} disabled={disabled || !!lack} {...rest}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}

export function LinkButton({ tone, icon: Icon, children, ...rest }: ComponentProps<typeof Link> & Look): ReactNode {
  return (
    <Link className={`button ${tone ?? ''}`} {...rest}>
      {Icon && <Icon />}
      {children}
    </Link>
  );
}

export function IconButton({
  icon: Icon,
  label,
  ...rest
}: ComponentProps<'button'> & { icon: LucideIcon; label: string }): ReactNode {
  return (
    <button type="button" className="button quiet" aria-label={label} title={label} {...rest}>
      <Icon />
    </button>
  );
}
