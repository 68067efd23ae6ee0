import { sendMessages } from '../../db/inbox.ts';
import { loadTemplate } from '../../machines/template/load.ts';
import type { Note } from '../actor/messages.ts';
import { readEvent } from '../answers.ts';
import type { Change, PluginHost } from '../contract/plugin.ts';
import { changeAndPublish } from '../events/publish.ts';
import { addTaskCost, catchUp, completeTask } from '../outside.ts';
import { startRun } from '../start.ts';
import type { Node } from './node.ts';

/** Gives plugins the parts of an engine that they may use. */
export function pluginHost(node: Node): PluginHost {
  const { home, logger, limits, clock, plugins, bodies } = node.settings;
  return {
    home,
    logger,
    limits,
    database: node.database,
    agentTools: plugins.agentTools,
    now: () => clock.now(),
    transaction: (workspace, work) => transaction(node, workspace, work),
    validateTemplate: (template) => void loadTemplate(template, { bodies, limits }),
    putTemplate: (workspace, template) => node.catalog.save(workspace, template),
    deleteTemplate: (workspace, id) => node.catalog.change(workspace, id, { deleted: true }),
    startRun: async (workspace, id, options) => (await startRun(node, workspace, id, options)).run.identity.id,
    completeTask: (workspace, taskId, outcome) => completeTask(node, workspace, taskId, outcome),
    addTaskCost: (workspace, taskId, cost) => addTaskCost(node, workspace, taskId, cost),
    servicesOf: (plugin) => plugins.servicesOf(plugin),
  };
}

/** Messages to runs are written to their inboxes in the transaction, and the runs read them once it has committed. */
async function transaction<Result>(
  node: Node,
  workspace: string,
  work: (change: Change) => Promise<Result>,
): Promise<Result> {
  const recipients: string[] = [];
  const result = await changeAndPublish(node, workspace, ({ orm, publish }) => {
    const send = (runId: string, message: Note): Promise<void> => {
      recipients.push(runId);
      return sendMessages(orm, workspace, [{ runId, message }]);
    };
    return work({
      orm,
      publish,
      sendToRun: async (runId, event) => send(runId, { type: 'sent', event: readEvent(event, node.settings.limits) }),
      cancelRun: (runId) => send(runId, { type: 'calledOff' }),
    });
  });
  await catchUp(node, workspace, recipients);
  return result;
}
