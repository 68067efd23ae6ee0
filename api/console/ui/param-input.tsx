import { type ComponentProps, type ReactNode, useEffect, useState } from 'react';
import { setParams, useParam } from '../navigation/address.ts';

const typingPauseMs = 300;

/** A search box whose text is a parameter of the address. The address follows once the user pauses. */
export function ParamInput({ name, ...rest }: ComponentProps<'input'> & { name: string }): ReactNode {
  const current = useParam(name) ?? '';
  const [typed, setTyped] = useState<string>();
  useEffect(() => {
    if (typed === undefined) return;
    const timer = setTimeout(() => {
      setParams({ [name]: typed || undefined });
      setTyped(undefined);
    }, typingPauseMs);
    return () => clearTimeout(timer);
  }, [name, typed]);
  return (
    <input
      type="search"
      autoCapitalize="none"
      spellCheck={false}
      value={typed ?? current}
      onChange={({ target }) => setTyped(target.value)}
      {...rest}
    />
  );
}
