// This is the root of the bundle, and what it exports is all that the launcher can call.
import { existsSync } from 'node:fs';
import { projectFile } from '../settings.ts';

export { runProgram } from '../run-program.ts';
export { restoreV8Flags } from '../v8-flags.ts';

/**
 * Tells whether the project in the current folder has bodies or plugins of its own. They import Runchart, Zod and XState
 * from node_modules, and must get the same classes as the command, so the bundle's copies will not do for them.
 */
export async function projectHasModules(): Promise<boolean> {
  if (!existsSync(projectFile)) return false;
  const [{ parse }, { readTemplateFile }] = await Promise.all([import('yaml'), import('../template-file.ts')]);
  try {
    const sections = parse((await readTemplateFile(projectFile)).text, { logLevel: 'error', merge: true });
    return sections?.bodies?.length > 0 || sections?.plugins?.length > 0;
  } catch {
    // The command itself reports what is wrong with the file.
    return true;
  }
}
