import type { ReactNode } from 'react';
import { useLack } from '../client/caller.ts';
import { useAction } from '../client/use-action.ts';

/** Turns a template or a trigger on or off. It moves once the server has agreed. */
export function Switch({
  label,
  isOn,
  turn,
}: {
  label: string;
  isOn: boolean;
  turn(on: boolean): Promise<unknown>;
}): ReactNode {
  const { perform } = useAction(`It was not turned ${isOn ? 'off' : 'on'}`);
  const lack = useLack('admin');
  return (
    <button
      type="button"
      className="switch"
      role="switch"
      aria-label={label}
      aria-checked={isOn}
      title={lack}
      disabled={!!lack}
      onClick={() => perform(() => turn(!isOn))}
    />
  );
}
