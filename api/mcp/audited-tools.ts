import type { AuditLog } from '../../runtime/audit-log.ts';
import type { Caller } from '../../runtime/contract/caller.ts';
import { isName } from '../../runtime/names.ts';
import type { Tools } from './tools.ts';

/** These tools change a task without calling an operation. Each is recorded under the name that it would have as one. */
const operations = { submit_output: 'completeTask', report_usage: 'reportUsage', delegate_task: 'delegateTask' };

export function withAuditEntries(tools: Tools, audit: AuditLog, workspace: string, caller: Caller): Tools {
  const audited = { ...tools };
  for (const [name, operation] of Object.entries(operations)) {
    const tool = tools[name];
    if (!tool) continue;
    audited[name] = {
      ...tool,
      call(input) {
        const target = caller.taskId ?? (isName(input.taskId) ? input.taskId : null);
        return audit.record({ workspace, actor: caller.name, operation, target, details: {} }, () => tool.call(input));
      },
    };
  }
  return audited;
}
