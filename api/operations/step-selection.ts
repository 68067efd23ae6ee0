// Reads the `stepId` and `address` by which a caller selects part of a run's log, attempts or items.
import { z } from 'zod';
import type { ScopeChart } from '../../machines/chart/scope-chart.ts';
import type { ScopeTree } from '../../machines/chart/scope-tree.ts';
import { noSuch, RunchartError } from '../../machines/errors.ts';
import type { PipelineDefinition } from '../../machines/template/model.ts';
import type { Node } from '../../runtime/node/node.ts';
import { requireRunTemplate } from './run-template.ts';

export const selectionFields = {
  stepId: z.string().optional().describe('Selects one step, or a block with all that is inside it'),
  address: z.string().optional().describe('With `stepId`, selects one of its items or rounds, such as `test[2]`'),
};

export interface StepSelection {
  definition: PipelineDefinition;
  scopes: ScopeTree;
  /** These are the numbers of the selected steps. It is undefined for the whole run. */
  steps?: number[];
  /** The paths of the selected frames begin with this. */
  path?: number[];
  includes(stepId: string, address: string): boolean;
}

export async function selectSteps(
  node: Pick<Node, 'database' | 'catalog'>,
  workspace: string,
  { id, stepId, address = stepId }: { id: string; stepId?: string; address?: string },
): Promise<StepSelection> {
  const { templateId, templateVersion } = await requireRunTemplate(node, workspace, id);
  const { definition, chart } = await node.catalog.version(workspace, templateId, templateVersion);
  const { scopes } = chart;
  if (address === undefined) return { definition, scopes, includes: () => true };
  if (stepId === undefined) throw new RunchartError('invalid-input', '"address" needs a "stepId"');
  const steps = scopes.stepsWithin(stepId);
  if (steps.length === 0) throw noSuch('step', stepId);

  const indices = address.slice(stepId.length);
  const path = address.startsWith(stepId) && /^(\[\d{1,9}\])*$/.test(indices) && pathTo(scopes, stepId, indices);
  if (!path) throw noSuch('step', address);
  const ids = new Set(steps.map((step) => step.id));
  return {
    definition,
    scopes,
    steps: steps.map(({ number }) => number),
    path,
    includes: (id, address) => ids.has(id) && address.startsWith(indices, id.length),
  };
}

/** A frame's path also has a 0 for each plain block, which an address leaves out. Too many indices give no path. */
function pathTo(scopes: ScopeTree, stepId: string, indices: string): number[] | undefined {
  const left = (indices.match(/\d+/g) ?? []).map(Number);
  const innermost = scopes.all.findLast(({ parent, steps }) => parent?.step.id === stepId || steps.find(stepId));
  const path: number[] = [];
  for (const type of blockTypesAround(innermost ?? scopes.root)) {
    if (left.length > 0) path.push(type === 'once' ? 0 : (left.shift() ?? 0));
  }
  return left.length === 0 ? path : undefined;
}

function blockTypesAround({ parent }: ScopeChart): (string | undefined)[] {
  return parent ? [...blockTypesAround(parent.scope), parent.step.block?.type] : [];
}
