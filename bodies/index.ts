import type { Body } from '../runtime/contract/body.ts';
import type { AnyPlugin } from '../runtime/contract/plain-types.ts';
import { definePlugin } from '../runtime/contract/plugin.ts';
import { agentsPlugin } from './agents/plugin.ts';
import { callPipeline } from './flow/call-pipeline.ts';
import { condition } from './flow/condition.ts';
import { sleep } from './flow/sleep.ts';
import { trigger } from './flow/trigger.ts';
import { waitForEvent } from './flow/wait-for-event.ts';
import { request } from './http/request.ts';
import { BuiltInBodyKeys } from './keys.ts';
import { bashScript } from './shell/bash-script.ts';
import { run } from './shell/run.ts';
import { spacesPlugin } from './spaces/plugin.ts';

/** The bodies that need no tables or services. The gates are the agents' plugin's, since an agent may answer them. */
export const standardBodies: Record<string, Body> = {
  [BuiltInBodyKeys.trigger]: trigger,
  [BuiltInBodyKeys.run]: run,
  [BuiltInBodyKeys.bashScript]: bashScript,
  [BuiltInBodyKeys.condition]: condition,
  [BuiltInBodyKeys.callPipeline]: callPipeline,
  [BuiltInBodyKeys.waitForEvent]: waitForEvent,
  [BuiltInBodyKeys.sleep]: sleep,
  [BuiltInBodyKeys.httpRequest]: request,
};

/** The plugins that every engine loads. */
export const builtInPlugins: readonly AnyPlugin[] = [
  definePlugin({ name: 'standard', bodies: () => standardBodies }),
  spacesPlugin,
  agentsPlugin,
];
