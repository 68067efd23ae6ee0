// Refuses the fields of a gate that could not be honoured, since a gate that ignored them would seem safer than it is.
import { gateBodyKey, gateFieldsOf, groupPrefix, offersApproved } from './approval.ts';
import { askBodyKey } from './ask.ts';
import type { PipelineStep } from './model.ts';
import type { Report } from './report.ts';
import { gateFieldsSchema } from './schema.ts';
import { show } from './wording.ts';
import { at, atKey, isGiven, type Written } from './written.ts';

export function checkGateFields(step: PipelineStep, config: Written, report: Report): void {
  const { bodyKey } = step;
  const extras = at(config, 'extras');
  const refuseAll = (holder: Written, reason: string): void => {
    for (const field of gateFieldsSchema.keyof().options) {
      if (isGiven(at(holder, field))) report.error('schema', `${field} ${reason}`, atKey(at(holder, field)));
    }
  };
  if (bodyKey === askBodyKey) refuseAll(extras, 'belongs beside ask, and not inside extras.');
  else if (bodyKey === gateBodyKey) refuseAll(config, `is an extra of ${gateBodyKey}. Move it under extras.`);
  else refuseAll(config, 'does nothing without ask. Add ask, or remove it.');
  if (bodyKey !== askBodyKey && bodyKey !== gateBodyKey) return;

  const written = bodyKey === askBodyKey ? config : extras;
  if (step.config.agentId) refuseAll(written, 'is for people, and agentId has an agent answer. Remove one of them.');
  // A field of the wrong type has already been reported.
  const { approvers, quorum = 1 } = gateFieldsSchema.safeParse(gateFieldsOf(step)).data ?? {};
  for (const [index, approver] of (approvers ?? []).entries()) {
    if (approver !== groupPrefix && !approver.includes('{{')) continue;
    const message = `the approver ${show(approver)} must be a name or "group:<name>", with no placeholder.`;
    report.error('schema', message, at(written, 'approvers', index));
  }
  const people = new Set(approvers).size;
  if (approvers && people < quorum && !approvers.some((each) => each.startsWith(groupPrefix))) {
    const message = `its quorum of ${quorum} can never be reached, because approvers names only ${people}.`;
    report.error('schema', message, at(written, 'quorum'));
  }
  const { outputSchema } = step.config;
  if (quorum > 1 && outputSchema !== undefined && !offersApproved(outputSchema)) {
    const message = 'its quorum can never be reached, because its outputSchema does not list the decision "approved".';
    report.error('schema', message, at(written, 'quorum'));
  }
}
