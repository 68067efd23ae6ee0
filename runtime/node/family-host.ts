import type { FamilyHost } from '../contract/family.ts';
import { changeAndPublish } from '../events/publish.ts';
import { addTaskCost, completeTask } from '../outside.ts';
import type { Node } from './node.ts';

export function familyHost(node: Node): FamilyHost {
  const { home, logger, limits, clock, families } = node.settings;
  return {
    home,
    logger,
    limits,
    database: node.database,
    now: () => clock.now(),
    transaction: (workspace, work) => changeAndPublish(node, workspace, work),
    completeTask: (workspace, taskId, outcome) => completeTask(node, workspace, taskId, outcome),
    addTaskCost: (workspace, taskId, cost) => addTaskCost(node, workspace, taskId, cost),
    servicesOf: (family) => families.servicesOf(family),
  };
}
