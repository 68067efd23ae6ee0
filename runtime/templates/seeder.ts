import type { Database, Orm } from '../../db/database.ts';
import { addSeeds, findStamps, lockUnedited } from '../../db/seeds.ts';
import { changeTemplate, saveTemplate } from '../../db/templates.ts';
import { addTriggers, findTriggersOf } from '../../db/triggers.ts';
import type { PipelineDefinition } from '../../machines/template/model.ts';
import type { BuiltInTemplate } from '../contract/built-in.ts';
import type { Settings } from '../settings.ts';
import { saveTriggers, switchTrigger, triggerRows } from '../triggers/stored.ts';

/**
 * Gives a workspace the built-in templates. A workspace is only a name, with no moment at which it is made, so this
 * happens when a node first needs them there.
 */
export class Seeder {
  readonly #database: Database;
  readonly #settings: Settings;
  readonly #prepared = new Set<string>();
  readonly #seeded = new Set<string>();

  constructor(database: Database, settings: Settings) {
    this.#database = database;
    this.#settings = settings;
  }

  async seed(workspace: string): Promise<void> {
    if (this.#seeded.has(workspace)) return;
    await this.prepare(workspace);
    await this.#database.transaction((orm) => this.seedWithin(orm, workspace));
    this.committed(workspace);
  }

  /** Compiles what a workspace lacks. That takes long, and PostgreSQL ends a transaction that is idle for a whole lease. */
  async prepare(workspace: string): Promise<void> {
    if (this.#prepared.has(workspace)) return;
    const { builtIns } = this.#settings;
    const stamps = await findStamps(this.#database.orm, workspace, [...builtIns.keys()]);
    for (const [id, builtIn] of builtIns) if (!stamps.has(id)) builtIn.load();
    this.#prepared.add(workspace);
  }

  /** Seeds as a part of the caller's transaction. The caller calls `prepare` before that, and `committed` after it. */
  async seedWithin(orm: Orm, workspace: string): Promise<void> {
    if (this.#seeded.has(workspace)) return;
    const { builtIns } = this.#settings;
    const stamps = await findStamps(orm, workspace, [...builtIns.keys()]);
    const missing = [...builtIns].filter(([id]) => !stamps.has(id)).map(([, builtIn]) => builtIn);
    if (missing.length > 0) await this.#add(orm, workspace, missing);
    for (const [id, builtIn] of builtIns) {
      const stamp = stamps.get(id);
      if (stamp && stamp !== builtIn.stamp()) await this.#renew(orm, workspace, builtIn, stamp);
      if (builtIn.keepsSchedule) await this.#switchScheduleOn(orm, workspace, id);
    }
  }

  committed(workspace: string): void {
    this.#seeded.add(workspace);
  }

  /** Gives the built-in template's stamp if this definition equals it apart from `isEnabled`, and otherwise null. */
  stampOf(definition: PipelineDefinition): string | null {
    const shipped = this.#settings.builtIns.get(definition.id)?.load();
    const textOf = (template: PipelineDefinition): string => JSON.stringify({ ...template, isEnabled: undefined });
    return shipped && textOf(shipped.definition) === textOf(definition) ? shipped.stamp : null;
  }

  async #add(orm: Orm, workspace: string, builtIns: BuiltInTemplate[]): Promise<void> {
    const seeds = builtIns.map((builtIn) => builtIn.load());
    const now = this.#settings.clock.now();
    const triggers = (await addSeeds(orm, workspace, seeds)).flatMap(({ definition }) =>
      triggerRows(workspace, definition, [], now, { scheduleOn: false }),
    );
    if (triggers.length > 0) await addTriggers(orm, triggers);
  }

  async #renew(orm: Orm, workspace: string, builtIn: BuiltInTemplate, formerStamp: string): Promise<void> {
    const { definition, chart, stamp } = builtIn.load();
    const before = await lockUnedited(orm, workspace, definition.id, formerStamp);
    if (!before) return;
    await saveTemplate(orm, workspace, definition, chart, { stamp });
    await changeTemplate(orm, workspace, definition.id, before);
    await saveTriggers(orm, workspace, definition, this.#settings.clock.now(), { scheduleOn: false });
  }

  async #switchScheduleOn(orm: Orm, workspace: string, id: string): Promise<void> {
    for (const trigger of await findTriggersOf(orm, workspace, id)) {
      if (trigger.type !== 'schedule' || trigger.enabled || trigger.problem) continue;
      await switchTrigger(orm, trigger, true, this.#settings.clock.now());
    }
  }
}
