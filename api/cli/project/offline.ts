import type { CheckOptions } from '../../../machines/check/check.ts';
import { loadOptionsOf } from '../../library/options.ts';
import type { Settings } from '../settings.ts';
import { loadModules } from './modules.ts';

/** What a command that opens no engine reads templates with: the project's bodies, plugins and limits. */
export async function offlineOptions({ engine, project }: Settings): Promise<CheckOptions> {
  return loadOptionsOf({ ...(await loadModules(project)), limits: engine.limits });
}
