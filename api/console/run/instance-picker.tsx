import type { ReactNode } from 'react';
import type { PipelineRunStep } from '../../../machines/run.ts';
import { setParams } from '../navigation/address.ts';
import type { ItemList } from './loops.ts';
import type { RunView } from './run-view.ts';
import { useRunList } from './use-run-list.ts';

interface Props {
  view: RunView;
  step: PipelineRunStep;
  loop: PipelineRunStep;
  /** This names the chosen item or round in words. */
  label: string | undefined;
}

/** Chooses one item or round of a step. It offers the first hundred, failed items first, and all that are open. */
export function InstancePicker({ view, step, loop, label }: Props): ReactNode {
  const selection = { stepId: loop.id, failedFirst: loop.block?.type === 'each' };
  const list = useRunList<ItemList>(view, 'items', selection).value;
  const labels = new Map<string, string | undefined>();
  for (const item of list?.items ?? []) {
    labels.set(
      step.id + item.address.slice(loop.id.length),
      item.label + (item.status === 'failed' ? ', which failed' : ''),
    );
  }
  for (const each of [...(step.instances ?? []), { address: view.selectedAddress, label }]) {
    if (each.address !== undefined && !labels.has(each.address)) labels.set(each.address, each.label);
  }
  if (labels.size === 0) return null;
  return (
    <select
      aria-label="Item or round"
      className="instance-picker"
      value={view.selectedAddress ?? ''}
      onChange={({ target }) => setParams({ step: step.id, address: target.value || undefined })}
    >
      <option value="">{loop.block?.type === 'repeat' ? 'All rounds' : 'All items'}</option>
      {[...labels].map(([address, label]) => (
        <option key={address} value={address}>
          {label ? `${address}: ${label}` : address}
        </option>
      ))}
    </select>
  );
}
