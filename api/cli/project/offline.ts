import type { CheckOptions } from '../../../machines/check/check.ts';
import { loadOptionsOf } from '../../library/options.ts';
import type { Settings } from '../settings.ts';
import { loadModules } from './modules.ts';

/** Loads the project's bodies, plugins and limits, for a command that reads templates without an engine. */
export async function offlineOptions({ engine, project }: Settings): Promise<CheckOptions> {
  return loadOptionsOf({ ...(await loadModules(project)), limits: engine.limits });
}
