import { type ReactNode, use } from 'react';
import { CallerContext } from '../client/caller.ts';
import type { Page } from '../client/request.ts';
import { useLive } from '../client/use-live.ts';
import { currentWorkspace, hrefOf, navigate } from '../navigation/address.ts';

export function WorkspacePicker(): ReactNode {
  const own = use(CallerContext).workspace;
  const listed = useLive<Page<{ name: string }>>('workspaces', 60_000).value?.items ?? [];
  const current = own ?? currentWorkspace() ?? 'default';
  const names = [...new Set([own ?? 'default', current, ...listed.map(({ name }) => name)])];
  if (names.length === 1) return current === 'default' ? null : <span className="tag">{current}</span>;
  return (
    <select
      aria-label="Workspace"
      value={current}
      onChange={({ target: { value } }) => navigate(hrefOf('', { workspace: value === 'default' ? undefined : value }))}
    >
      {names.map((name) => (
        <option key={name} value={name}>
          {name}
        </option>
      ))}
    </select>
  );
}
