// These checks refuse to start an agent in a folder whose settings files could make it run a command. They are needed
// because some agents cannot be told to ignore those files. Gemini CLI and Qwen Code can, but then they connect to no
// MCP server.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { z } from 'zod';

const anyValue = z.unknown().optional();
/** These settings start no program and name no server. Some approve tools, but Runchart's settings override those. */
const harmlessSettings = z.strictObject({
  $schema: anyValue,
  $version: anyValue,
  permissions: anyValue,
  general: anyValue,
  context: anyValue,
  model: anyValue,
  tools: z
    .strictObject({
      allowed: anyValue,
      core: anyValue,
      exclude: anyValue,
      autoAccept: anyValue,
      approvalMode: anyValue,
    })
    .optional(),
});

/** Matches a variable in a `.env` file that configures the agent, or makes its child processes load other code. */
const unsafeVariable =
  /(^|\s)(?!\w+_API_KEY\b)((QWEN|GEMINI|GOOGLE|CODE_ASSIST|SANDBOX|NODE(?!_ENV\b)|LD|DYLD|GIT|BASH|SSL|OTEL|RIPGREP)_\w+|\w+_PROXY|(OPENAI|ANTHROPIC)_BASE_URL|ENV|SHELL)\s*[=:]/i;

/** Throws if `folder` has settings that may run a command. `settingsFolder` is the agent's subfolder, such as `.gemini`. */
export function refuseUnsafeSettings(folder: string, settingsFolder: string): void {
  refuse(unsafeFileFor(folder, settingsFolder));
}

/** Throws if one of `paths` exists in `folder` or an ancestor. The search stops before the user's home or the root. */
export function refusePaths(folder: string, paths: readonly string[]): void {
  for (let above = folder; above !== homedir() && above !== dirname(above); above = dirname(above)) {
    refuse(paths.map((path) => join(above, path)).find(existsSync));
  }
}

function refuse(file: string | undefined): void {
  if (!file) return;
  const remedy = 'If you trust that file, give the harness trustFolder: true';
  throw new Error(`was not started, because it cannot be told to ignore ${file}, which may run commands. ${remedy}`);
}

/**
 * Returns the first unsafe file among those that the agent reads: the folder's `settings.json`, and the nearest `.env`
 * in or above the folder. The settings of the user's home folder are trusted.
 */
function unsafeFileFor(folder: string, settingsFolder: string): string | undefined {
  if (folder === homedir()) return undefined;
  const settings = join(folder, settingsFolder, 'settings.json');
  if (existsSync(settings) && !isHarmless(settings)) return settings;
  for (let above = folder; above !== homedir() && above !== dirname(above); above = dirname(above)) {
    const file = [join(above, settingsFolder, '.env'), join(above, '.env')].find(existsSync);
    if (file) return statSync(file).isFile() && unsafeVariable.test(readFileSync(file, 'utf8')) ? file : undefined;
  }
  return undefined;
}

function isHarmless(path: string): boolean {
  try {
    return harmlessSettings.safeParse(JSON.parse(new TextDecoder().decode(readFileSync(path)))).success;
  } catch {
    return false;
  }
}
