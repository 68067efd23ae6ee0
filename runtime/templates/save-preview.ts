// Says what saving a template would do to its triggers and its switch, without saving it.
import { findHead, switchAfterSave } from '../../db/templates.ts';
import { findTriggersOf, type TriggerRow } from '../../db/triggers.ts';
import type { SaveEffect, SavePreview } from '../../machines/save-preview.ts';
import type { PipelineDefinition } from '../../machines/template/model.ts';
import type { StartParts } from '../start.ts';
import { triggerRows } from '../triggers/stored.ts';

/** The preview is that of a save with `keepSwitch`. */
export async function previewSave(
  { catalog, database, settings }: StartParts,
  workspace: string,
  definition: PipelineDefinition,
): Promise<SavePreview> {
  const { id } = definition;
  if (settings.builtIns.has(id)) await catalog.seeder.seed(workspace);
  const head = await findHead(database.orm, workspace, id);
  const former = await findTriggersOf(database.orm, workspace, id);
  const rows = triggerRows(workspace, definition, former, settings.clock.now(), {});
  const effects: SaveEffect[] = [
    ...former.filter((row) => !rows.some(({ id }) => id === row.id)).flatMap(effectOfRemoving),
    ...rows.flatMap((row) => effectOfProblem(row, former)),
  ];

  if (head) {
    const { definition: previous } = await catalog.version(workspace, id, head.version);
    const isOn = switchAfterSave({ ...head, deleted: false }, previous, definition, true);
    if (isOn && !head.enabled) effects.push({ code: 'turns-on', message: 'The template will be turned on.' });
    if (!isOn && head.enabled)
      effects.push({
        code: 'turns-off',
        message: 'The template will be turned off, and none of its triggers will start it.',
      });
  }
  const file = catalog.fileOf(workspace, id);
  if (file !== undefined) {
    const message = `The template comes from ${file}. What is saved here is lost when that file changes or the server restarts.`;
    effects.push({ code: 'file-owned', message });
  }
  return { storedVersion: head?.version ?? 0, effects };
}

function effectOfProblem({ id, config, problem }: TriggerRow, former: readonly TriggerRow[]): SaveEffect | [] {
  if (!problem) return [];
  const wasOff = former.some((row) => row.id === id && row.problem);
  const message = `"${config.schedule}" will not run. ${problem}`;
  return { code: wasOff ? 'schedule-stays-off' : 'schedule-stops', message };
}

function effectOfRemoving({ type, entryId, config }: TriggerRow): SaveEffect | [] {
  const named = entryId === null ? '' : ` "${entryId}"`;
  if (type === 'manual') return [];
  if (config.schedule !== undefined)
    return { code: 'schedule-stops', message: `The schedule${named} at "${config.schedule}" will be removed.` };
  if (config.event !== undefined)
    return { code: 'trigger-removed', message: `The trigger${named} for the event "${type}" will be removed.` };
  const message = `The webhook${named} will be removed, and its address will stop working for good. Adding it again makes a new address.`;
  return { code: 'webhook-removed', message };
}
