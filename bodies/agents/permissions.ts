import { type ToolKind, type ToolLimits, toolKinds } from '../../machines/template/model.ts';
import type { Assignment } from './assignment.ts';

/** These kinds of tool count as edits. A command can change files, and a change of mode can turn permissions off. */
const editingKinds: readonly ToolKind[] = ['edit', 'delete', 'move', 'execute', 'switch_mode'];

export function forbiddenByMode(mode: Assignment['mode']): readonly ToolKind[] {
  return mode === 'chat' ? [] : editingKinds;
}

export function forbiddenByStep({ allow, deny = [] }: ToolLimits = {}): readonly ToolKind[] {
  return toolKinds.filter((kind) => deny.includes(kind) || (allow && !allow.includes(kind)));
}
