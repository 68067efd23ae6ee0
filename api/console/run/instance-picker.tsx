import type { ReactNode } from 'react';
import type { StepInLoop } from '../../../machines/run.ts';
import { setParams } from '../navigation/address.ts';
import { looks, statusOfStep } from '../ui/status.tsx';

/** Chooses one item or round of a step. A run lists those that are open or have failed, and the latest that ended. */
export function InstancePicker({ instances, chosen }: { instances: StepInLoop[]; chosen?: StepInLoop }): ReactNode {
  return (
    <select
      aria-label="Item or round"
      className="instance-picker"
      value={chosen?.address ?? ''}
      onChange={({ target }) => setParams({ address: target.value || undefined })}
    >
      <option value="">All items and rounds</option>
      {instances.map((instance) => (
        <option key={instance.address} value={instance.address}>
          {instance.address} ({instance.label}): {looks[statusOfStep(instance)].label}
        </option>
      ))}
    </select>
  );
}
