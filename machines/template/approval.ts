// Reads who may answer a gate and what it shows, from the fields of an `ask` or the extras of a `human.gate`.

import { askBodyKey, choicesOf, decisionOf } from './ask.ts';
import type { GateFields, JsonSchema, PipelineStep } from './model.ts';
import { listOf } from './wording.ts';

export const gateBodyKey = 'human.gate';
export const groupPrefix = 'group:';

/** A gate has a policy if it has `approvers`, `quorum` or `notStarter`. */
export interface ApprovalPolicy {
  /** With null, any named person may answer. */
  approvers: string[] | null;
  quorum: number;
  notStarter: boolean;
}

export function gateFieldsOf({ bodyKey, config }: Pick<PipelineStep, 'bodyKey' | 'config'>): GateFields {
  if (bodyKey === askBodyKey) return config;
  return bodyKey === gateBodyKey ? ((config.extras ?? {}) as GateFields) : {};
}

export function policyOf({ approvers, quorum, notStarter = false }: GateFields): ApprovalPolicy | undefined {
  if (approvers === undefined && quorum === undefined && !notStarter) return undefined;
  return { approvers: approvers ?? null, quorum: quorum ?? 1, notStarter };
}

export function markdownTextsOf({ show = [] }: GateFields): string[] {
  return show.flatMap((item) => (typeof item === 'object' && 'markdown' in item ? item.markdown : []));
}

/** Returns the paths of the artifacts that a gate offers. */
export function shownArtifactsOf(step: Pick<PipelineStep, 'bodyKey' | 'config'>): string[] {
  const { show } = gateFieldsOf(step);
  if (!Array.isArray(show)) return [];
  return show.flatMap((item) => (typeof item === 'object' && item && 'artifact' in item ? item.artifact : []));
}

/** Says whether an answer's schema lists its decisions, with `approved` among them. */
export function offersApproved(schema: JsonSchema | undefined): boolean {
  return schema !== undefined && (choicesOf(decisionOf(schema))?.includes('approved') ?? false);
}

export function showsDiff(step: Pick<PipelineStep, 'bodyKey' | 'config'>): boolean {
  const { show } = gateFieldsOf(step);
  return Array.isArray(show) && show.includes('diff');
}

/** Says in a few sentences who may answer a gate, and who has approved it so far. */
export function describeApproval(approval: ApprovalPolicy & { approvedBy: string[] }): string {
  const { approvers, quorum, notStarter, approvedBy } = approval;
  const sentences = [
    approvers && `Only ${listOf(approvers, 'or')} may answer.`,
    notStarter && 'Whoever started the run may not approve it.',
    quorum > 1 &&
      `It has ${approvedBy.length} of ${quorum} approvals${approvedBy.length > 0 ? `, from ${listOf(approvedBy, 'and')}` : ''}.`,
  ];
  return sentences.filter(Boolean).join(' ') || 'Any named person may approve.';
}
