import type { ReactNode } from 'react';
import { setParams, useParam } from '../navigation/address.ts';
import { useTemplates } from './template.ts';

/** Sets `?template=`. */
export function TemplateFilter(): ReactNode {
  const current = useParam('template') ?? '';
  const own = useTemplates(false).value?.items.map(({ id }) => id) ?? [];
  const builtIn = useTemplates(true).value?.items.map(({ id }) => id) ?? [];
  const option = (id: string): ReactNode => (
    <option key={id} value={id}>
      {id || 'All templates'}
    </option>
  );
  // The address may name a template that has been deleted.
  const first = new Set(['', ...own, builtIn.includes(current) ? '' : current]);
  return (
    <select
      aria-label="Template"
      value={current}
      onChange={({ target }) => setParams({ template: target.value || undefined })}
    >
      {[...first].map(option)}
      <optgroup label="Built in">{builtIn.map(option)}</optgroup>
    </select>
  );
}
