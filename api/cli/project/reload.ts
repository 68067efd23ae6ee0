import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Workspace } from '../../engine.ts';
import { internalsOf } from '../../operations/methods.ts';
import type { Project } from './project.ts';
import { type Loading, TemplateLoader } from './template-loader.ts';

/**
 * Looking finds what the system's file events miss: a change on a network or container mount, a link that is
 * switched to another folder, a folder that is made later.
 */
const lookEveryMs = 300;

/** Loads the project's templates, and again as their files change, until the signal aborts. */
export async function keepLoaded(
  project: Project,
  workspace: Workspace,
  logger: Logger,
  signal: AbortSignal,
): Promise<void> {
  const readSettings = (): Promise<string | undefined> => readFile(project.file, 'utf8').catch(() => undefined);
  const settingsAtStart = await readSettings();
  const loader = new TemplateLoader(project, workspace);
  internalsOf(workspace)?.setFileFinder((id) => loader.fileOf(id));
  for await (const loading of loader.loadAll()) log(loading, logger);

  void (async () => {
    let isFailing = false;
    let needsRestart = false;
    while (await sleep(lookEveryMs, true, { signal, ref: false }).catch(() => false)) {
      if (!needsRestart && (await readSettings()) !== settingsAtStart) {
        needsRestart = true;
        logger.warn({ file: project.file }, `${project.file} has changed. Restart the server to use the change`);
      }
      try {
        for await (const loading of loader.loadChanges()) log(loading, logger);
        isFailing = false;
      } catch (error) {
        if (!isFailing && !signal.aborted) logger.warn({ err: error }, 'A changed template is not saved yet');
        isFailing = true;
      }
    }
  })();
}

function log(loading: Loading, logger: Logger): void {
  const { file } = loading;
  if (loading.outcome === 'refused') {
    logger.error({ file, issues: loading.issues }, `${file} has an error. What was last saved stays in use`);
  } else if (loading.outcome === 'removed') {
    logger.warn({ file, templateId: loading.id }, `${file} no longer holds this template, which stays saved`);
  } else {
    const { id, version, warnings } = loading.template;
    logger[warnings.length > 0 ? 'warn' : 'info']({ file, templateId: id, version, warnings }, `Loaded ${file}`);
  }
}
