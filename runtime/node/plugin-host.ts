import { sendMessages } from '../../db/inbox.ts';
import { loadTemplate } from '../../machines/template/load.ts';
import type { Change, PluginHost } from '../contract/plugin.ts';
import type { Signal } from '../core/messages.ts';
import { changeAndPublish } from '../events/publish.ts';
import { readEvent } from '../outside-values.ts';
import type { StartParts } from '../start.ts';
import { startRun } from '../start.ts';
import { addTaskCost, completeTask } from '../tasks.ts';

/** Gives plugins the parts of an engine that they may use. */
export function pluginHost(parts: StartParts): PluginHost {
  const { home, logger, limits, clock, plugins, bodies } = parts.settings;
  return {
    home,
    logger,
    limits,
    database: parts.database,
    agentTools: plugins.agentTools,
    secret: parts.settings.secret,
    now: () => clock.now(),
    transaction: (workspace, work) => transaction(parts, workspace, work),
    validateTemplate: (template) => void loadTemplate(template, { bodies, limits }),
    putTemplate: (workspace, template) => parts.catalog.save(workspace, template),
    deleteTemplate: (workspace, id) => parts.catalog.change(workspace, id, { deleted: true }),
    startRun: async (workspace, id, options) => (await startRun(parts, workspace, id, options)).run.identity.id,
    completeTask: (workspace, taskId, outcome) => completeTask(parts, workspace, taskId, outcome),
    addTaskCost: (workspace, taskId, cost) => addTaskCost(parts, workspace, taskId, cost),
    servicesOf: (plugin) => plugins.servicesOf(plugin),
  };
}

/** Messages to runs are written to their inboxes in the transaction, and the runs read them once it has committed. */
async function transaction<Result>(
  parts: StartParts,
  workspace: string,
  work: (change: Change) => Promise<Result>,
): Promise<Result> {
  const recipients: string[] = [];
  const result = await changeAndPublish(parts, workspace, ({ orm, publish }) => {
    const send = (runId: string, message: Signal): Promise<void> => {
      recipients.push(runId);
      return sendMessages(orm, workspace, [{ runId, message }]);
    };
    return work({
      orm,
      publish,
      sendToRun: async (runId, event) => send(runId, { type: 'sent', event: readEvent(event, parts.settings.limits) }),
      cancelRun: (runId) => send(runId, { type: 'calledOff' }),
    });
  });
  await parts.actors.catchUp(workspace, recipients);
  return result;
}
