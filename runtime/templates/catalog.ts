import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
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
import {
  type CheckOptions,
  type CheckResult,
  checkResultOf,
  checkTaskOf,
  tryToLoad,
} from '../../machines/check/check.ts';
import { searchTaskOf } from '../../machines/check/findings.ts';
import { noSuch } from '../../machines/errors.ts';
import type { Issue } from '../../machines/template/issue.ts';
import { loadTemplate } from '../../machines/template/load.ts';
import { refusal } from '../../machines/template/report.ts';
import { TemplateVersion } from '../core/template-version.ts';
import { isName } from '../names.ts';
import type { Settings } from '../settings.ts';
import { deleteTriggers, restartSchedule, saveTriggers } from '../triggers/stored.ts';
import { withOriginalMeaning } from './original-meaning.ts';
import { Searcher } from './searcher.ts';
import { Seeder } from './seeder.ts';
import { VersionCache } from './version-cache.ts';

/** Saves templates, and keeps the versions in use in memory. */
export class Catalog {
  readonly seeder: Seeder;
  readonly #database: Database;
  readonly #settings: Settings;
  readonly #searcher = new Searcher();
  readonly #heads = new Map<string, TemplateHead>();
  readonly #fileFinders = new Map<string, (id: string) => string | undefined>();
  readonly #versions = new VersionCache();

  constructor(database: Database, settings: Settings) {
    this.#database = database;
    this.#settings = settings;
    this.seeder = new Seeder(database, settings);
  }

  /** Gives what `checkTemplate` gives, but other work goes on while a long search is made. */
  async check(workspace: string, source: string, options: CheckOptions): Promise<CheckResult> {
    const loaded = tryToLoad(source, options);
    if ('ok' in loaded) return loaded;
    await yieldToEventLoop();
    const task = checkTaskOf(loaded, options);
    await yieldToEventLoop();
    return checkResultOf(loaded, await this.#searcher.request(workspace, task), options);
  }

  async save(
    workspace: string,
    source: string | object,
    { id, ...conditions }: SaveConditions & { id?: string } = {},
  ): Promise<{ id: string; version: number; warnings: Issue[] }> {
    const { bodies, limits, plugins, clock } = this.#settings;
    const loaded = loadTemplate(source, { bodies, limits, id, knownEvents: plugins.eventNames });
    const { definition, warnings } = loaded;
    // Each stage takes a while for a large template, so other work gets a turn between them.
    await yieldToEventLoop();
    const chart = compileChart(definition, bodies);
    await yieldToEventLoop();
    if (definition.rules.length > 0) {
      const findings = await this.#searcher.request(workspace, searchTaskOf(definition, chart, bodies));
      if (findings.length > 0) throw refusal(checkResultOf(loaded, findings).issues);
    }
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
    return this.#versions.get(`${keyOf(workspace, id)}\n${version}`, () => this.#load(workspace, id, version));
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

  close(): void {
    this.#searcher.close();
  }

  async #seedFor(workspace: string, id: string): Promise<void> {
    if (this.#settings.builtIns.has(id)) await this.seeder.seed(workspace);
  }

  async #load(workspace: string, id: string, version: number): Promise<TemplateVersion> {
    const stored = await findVersion(this.#database.orm, workspace, id, version);
    if (!stored) throw noSuch('template', `${id}, version ${version}`);
    const { bodies } = this.#settings;
    const template = new TemplateVersion(withOriginalMeaning(stored, bodies), version, stored.chart, bodies);
    const task = template.proofTask();
    if (task) template.recordProofs(await this.#searcher.search(workspace, task));
    return template;
  }
}

/** Compact JSON is not kept as the source text, because it is how an object is sent over HTTP. */
function authoredText(source: string | object): string | undefined {
  return typeof source === 'string' && !source.startsWith('{"') ? source : undefined;
}

function keyOf(workspace: string, id: string): string {
  return `${workspace}\n${id}`;
}
