import type { Database } from '../../db/database.ts';
import {
  changeTemplate,
  findHead,
  findSource,
  findVersion,
  type SaveConditions,
  saveTemplate,
  type TemplateHead,
} from '../../db/templates.ts';
import { compileChart } from '../../machines/chart/compile.ts';
import { requireProofs } from '../../machines/check/check.ts';
import { noSuch } from '../../machines/errors.ts';
import type { Issue } from '../../machines/template/issue.ts';
import { loadTemplate } from '../../machines/template/load.ts';
import { TemplateVersion } from '../core/template-version.ts';
import { isName } from '../names.ts';
import type { Settings } from '../settings.ts';
import { deleteTriggers, restartSchedule, saveTriggers } from '../triggers/stored.ts';
import { Seeder } from './seeder.ts';

const maxVersionsInMemory = 200;

/** Saves templates, and keeps the versions in use in memory. */
export class Catalog {
  readonly seeder: Seeder;
  readonly #database: Database;
  readonly #settings: Settings;
  readonly #heads = new Map<string, TemplateHead>();
  readonly #fileFinders = new Map<string, (id: string) => string | undefined>();
  /** The least recently used version comes first. */
  readonly #versions = new Map<string, Promise<TemplateVersion>>();

  constructor(database: Database, settings: Settings) {
    this.#database = database;
    this.#settings = settings;
    this.seeder = new Seeder(database, settings);
  }

  async save(
    workspace: string,
    source: string | object,
    { id, ...conditions }: SaveConditions & { id?: string } = {},
  ): Promise<{ id: string; version: number; warnings: Issue[] }> {
    const { bodies, limits, plugins, clock } = this.#settings;
    const loaded = loadTemplate(source, { bodies, limits, id, knownEvents: plugins.eventNames });
    const { definition, warnings } = loaded;
    const chart = compileChart(definition, bodies);
    requireProofs(loaded, bodies, chart);
    await this.#seedFor(workspace, definition.id);
    const stamp = this.seeder.stampOf(definition);
    const head = await this.#database.transaction(async (orm) => {
      const before = await findHead(orm, workspace, definition.id);
      const saved = await saveTemplate(orm, workspace, definition, chart, {
        ...conditions,
        stamp,
        text: authoredText(source),
      });
      warnings.push(...(await saveTriggers(orm, workspace, definition, clock.now())));
      if (saved.enabled && before?.enabled === false) await restartSchedule(orm, workspace, definition.id, clock.now());
      return saved;
    });
    this.#heads.set(keyOf(workspace, definition.id), head);
    return { id: definition.id, version: head.version, warnings };
  }

  async change(workspace: string, id: string, change: { enabled: boolean } | { deleted: true }): Promise<void> {
    await this.#seedFor(workspace, id);
    await this.#database.transaction(async (orm) => {
      const before = isName(id) ? await findHead(orm, workspace, id) : undefined;
      if (!before || !(await changeTemplate(orm, workspace, id, change))) throw noSuch('template', id);
      if ('deleted' in change) await deleteTriggers(orm, workspace, id);
      else if (change.enabled && !before.enabled) await restartSchedule(orm, workspace, id, this.#settings.clock.now());
    });
    this.#heads.delete(keyOf(workspace, id));
  }

  /** Gives the head that this node last saw. Another node may have changed it, which the commit of a start checks. */
  rememberedHead(workspace: string, id: string): TemplateHead | undefined {
    return this.#heads.get(keyOf(workspace, id));
  }

  async head(workspace: string, id: string): Promise<TemplateHead> {
    await this.#seedFor(workspace, id);
    const head = isName(id) ? await findHead(this.#database.orm, workspace, id) : undefined;
    if (!head) throw noSuch('template', id);
    this.#heads.set(keyOf(workspace, id), head);
    return head;
  }

  version(workspace: string, id: string, version: number): Promise<TemplateVersion> {
    const key = `${keyOf(workspace, id)}\n${version}`;
    const loading = this.#versions.get(key) ?? this.#load(workspace, id, version, key);
    this.#versions.delete(key);
    this.#versions.set(key, loading);
    const [oldest] = this.#versions.keys();
    if (oldest && this.#versions.size > maxVersionsInMemory) this.#versions.delete(oldest);
    return loading;
  }

  /** Gives the text that a template was saved as, if it has one. */
  async textOf(workspace: string, id: string): Promise<string | undefined> {
    const { source, stamp } = (await findSource(this.#database.orm, workspace, id)) ?? {};
    const builtIn = this.#settings.builtIns.get(id);
    return source ?? (builtIn && builtIn.stamp() === stamp ? builtIn.text() : undefined);
  }

  /** A server that keeps a workspace's templates in step with files calls this, so that editors can be warned. */
  setFileFinder(workspace: string, fileOf: (id: string) => string | undefined): void {
    this.#fileFinders.set(workspace, fileOf);
  }

  /** Gives the file from which this node loads a template again and again, if there is one. */
  fileOf(workspace: string, id: string): string | undefined {
    return this.#fileFinders.get(workspace)?.(id);
  }

  async #seedFor(workspace: string, id: string): Promise<void> {
    if (this.#settings.builtIns.has(id)) await this.seeder.seed(workspace);
  }

  async #load(workspace: string, id: string, version: number, key: string): Promise<TemplateVersion> {
    try {
      const stored = await findVersion(this.#database.orm, workspace, id, version);
      if (!stored) throw noSuch('template', `${id}, version ${version}`);
      return new TemplateVersion(stored.definition, version, stored.chart, this.#settings.bodies);
    } catch (error) {
      this.#versions.delete(key);
      throw error;
    }
  }
}

/** Compact JSON is not kept as the source text, because it is how an object is sent over HTTP. */
function authoredText(source: string | object): string | undefined {
  return typeof source === 'string' && !source.startsWith('{"') ? source : undefined;
}

function keyOf(workspace: string, id: string): string {
  return `${workspace}\n${id}`;
}
