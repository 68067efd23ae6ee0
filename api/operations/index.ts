import { agentsPlugin } from '../../bodies/agents/plugin.ts';
import type { Node } from '../../runtime/node/node.ts';
import { agentOperations } from './agents.ts';
import { artifactOperations } from './artifacts.ts';
import { attemptOperations } from './attempts.ts';
import { listAudit } from './audit.ts';
import { authoringOperations } from './authoring.ts';
import { deliveryOperations } from './deliveries.ts';
import { eventOperations } from './events.ts';
import { journalOperations } from './journal.ts';
import { logText } from './log-text.ts';
import { manyRunOperations } from './many-runs.ts';
import { messageOperations } from './messages.ts';
import { type BoundOperation, bindOperations } from './methods.ts';
import { replay } from './replay.ts';
import { repoOperations } from './repos.ts';
import { runCommandOperations } from './run-commands.ts';
import { runOperations } from './runs.ts';
import { serviceOperations } from './service.ts';
import { withShortIds } from './short-ids.ts';
import { spaceOperations } from './spaces.ts';
import { stepOperations } from './steps.ts';
import { taskOperations } from './tasks.ts';
import { templateCommandOperations } from './template-commands.ts';
import { templateOperations } from './templates.ts';
import { tokenOperations } from './tokens.ts';
import { triggerOperations } from './triggers.ts';
import { waitingOperations } from './waiting.ts';
import { listWorkers } from './workers.ts';

const onNode = [
  ...templateOperations,
  ...templateCommandOperations,
  ...authoringOperations,
  ...runOperations,
  ...runCommandOperations,
  ...manyRunOperations,
  ...stepOperations,
  ...journalOperations,
  ...artifactOperations,
  logText,
  ...attemptOperations,
  ...waitingOperations,
  replay,
  ...eventOperations,
  ...triggerOperations,
  ...deliveryOperations,
  ...repoOperations,
  ...spaceOperations,
  ...messageOperations,
  ...tokenOperations,
  listAudit,
  listWorkers,
  ...serviceOperations,
];
const withAnyRunId = onNode.map(withShortIds);
const onAgentService = [...taskOperations, ...agentOperations];

/** The engine's own operations. Plugins bring the others. */
export const engineOperations = [...onNode, ...onAgentService];

export function bindEngineOperations(node: Node): BoundOperation[] {
  const agentService = node.settings.plugins.servicesOf(agentsPlugin);
  return [...bindOperations(withAnyRunId, node), ...bindOperations(onAgentService, agentService)];
}
