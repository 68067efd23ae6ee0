import type { ReactNode } from 'react';
import { setParams, useParam } from '../navigation/address.ts';
import type { Template } from './template.ts';

/** Sets `?template=`. */
export function TemplateFilter({ templates = [] }: { templates: Template[] | undefined }): ReactNode {
  const current = useParam('template') ?? '';
  // The address may name one that has been deleted.
  const ids = new Set(['', ...templates.map(({ id }) => id), current]);
  return (
    <select
      aria-label="Template"
      value={current}
      onChange={({ target }) => setParams({ template: target.value || undefined })}
    >
      {[...ids].map((id) => (
        <option key={id} value={id}>
          {id || 'All templates'}
        </option>
      ))}
    </select>
  );
}
