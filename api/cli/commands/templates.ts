import { stringify } from 'yaml';
import type { StoredTrigger } from '../../../machines/trigger.ts';
import type { StoredTemplate } from '../../engine.ts';
import type { WorkspaceClient } from '../../http/client.ts';
import { connected } from '../connection/connection.ts';
import { everyItem } from '../every-item.ts';
import { ExitCode } from '../exit.ts';
import type { Invocation } from '../invocation.ts';
import { localTime } from '../print/run.ts';
import { note, oneLine, paint, print, printJson, table } from '../print/terminal.ts';
import { loadProjectTemplates } from '../project/load-once.ts';

function withTemplates<Result>(
  invocation: Invocation,
  work: (workspace: WorkspaceClient) => Promise<Result>,
): Promise<Result> {
  return connected(invocation, 'brief', async (connection) => {
    await loadProjectTemplates(invocation, connection);
    return connection.repeatable(work);
  });
}

export async function list(invocation: Invocation): Promise<number> {
  const items = await withTemplates(invocation, (workspace) => everyItem((page) => workspace.listTemplates(page)));
  if (invocation.json) printJson({ items, nextCursor: null });
  else if (items.length === 0) note('No templates.');
  else {
    table(print, [
      ['TEMPLATE', 'VERSION', 'STATUS', 'NAME'].map((title) => paint('dim', title)),
      ...items.map((each) => [oneLine(each.id), String(each.version), statusOf(each), oneLine(each.name)]),
    ]);
  }
  return ExitCode.ok;
}

const statusOf = ({ isEnabled }: StoredTemplate): string => (isEnabled ? 'enabled' : 'disabled');

function turn(enabled: boolean) {
  return async (invocation: Invocation, _options: object, id: string): Promise<number> => {
    const template = await withTemplates(invocation, async (workspace) => {
      await workspace.setTemplateEnabled(id, enabled);
      return workspace.getTemplate(id);
    });
    if (invocation.json) printJson(template);
    else print(`${oneLine(id)} is ${statusOf(template)}`);
    const { project } = invocation.settings;
    if (!enabled && project?.enable.includes(id))
      note(`Take it out of "enable" in ${project.file}, or it comes back on.`);
    return ExitCode.ok;
  };
}

export const enable = turn(true);
export const disable = turn(false);

export async function triggers(invocation: Invocation, _options: object, id: string): Promise<number> {
  const page = await withTemplates(invocation, (workspace) => workspace.listTriggers(id));
  if (invocation.json) printJson(page);
  else {
    table(print, [
      ['TRIGGER', 'STATUS', 'DETAILS'].map((title) => paint('dim', title)),
      ...page.items.map((each) => [oneLine(each.type), each.enabled ? 'on' : 'off', oneLine(detailsOf(each))]),
    ]);
  }
  return ExitCode.ok;
}

function detailsOf({ problem, token, schedule, nextRunAt, match }: StoredTrigger): string {
  const parts = [schedule, nextRunAt && `next at ${localTime(nextRunAt)}`, token && `POST /webhooks/${token}`];
  return [...parts, match && JSON.stringify(match), problem].filter(Boolean).join(', ');
}

export async function exportTemplate(invocation: Invocation, _options: object, id: string): Promise<number> {
  const template = await withTemplates(invocation, (workspace) => workspace.getTemplate(id));
  // If the file said whether the template is on, every load of the file would reset that.
  const { version, isEnabled, ...definition } = template;
  if (invocation.json) printJson(template);
  else print(stringify(definition, { lineWidth: 0, aliasDuplicateObjects: false }).replace(/\n$/, ''));
  return ExitCode.ok;
}
