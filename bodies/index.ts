import type { Body } from '../runtime/contract/body.ts';
import type { Family } from '../runtime/contract/family.ts';
import { agentFamily } from './agents/family.ts';
import { toolbox } from './agents/toolbox.ts';
import { codeFamily } from './code/family.ts';
import { callPipeline } from './flow/call-pipeline.ts';
import { condition } from './flow/condition.ts';
import { sleep } from './flow/sleep.ts';
import { trigger } from './flow/trigger.ts';
import { waitForEvent } from './flow/wait-for-event.ts';
import { github } from './github/family.ts';
import { request } from './http/request.ts';
import { gate } from './human/gate.ts';
import { BuiltInBodyKeys } from './keys.ts';
import { meetingFamily } from './meeting/family.ts';
import { orchestrationFamily } from './orchestration/family.ts';
import { reviewFamily } from './review/family.ts';
import { bashScript } from './shell/bash-script.ts';
import { skillFamily } from './skills/family.ts';
import { spaceFamily } from './spaces/family.ts';
import { ticketFamily } from './tickets/family.ts';

/** Those with events, records or services of their own. */
export const standardFamilies: readonly Family[] = [
  toolbox,
  agentFamily,
  codeFamily,
  skillFamily,
  github,
  spaceFamily,
  ticketFamily,
  orchestrationFamily,
  meetingFamily,
  reviewFamily,
];

export const standardBodies: Record<string, Body> = {
  [BuiltInBodyKeys.trigger]: trigger,
  [BuiltInBodyKeys.bashScript]: bashScript,
  [BuiltInBodyKeys.condition]: condition,
  [BuiltInBodyKeys.callPipeline]: callPipeline,
  [BuiltInBodyKeys.waitForEvent]: waitForEvent,
  [BuiltInBodyKeys.sleep]: sleep,
  [BuiltInBodyKeys.humanGate]: gate,
  [BuiltInBodyKeys.httpRequest]: request,
};
