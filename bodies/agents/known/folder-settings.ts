// Some agents cannot be told to ignore the settings in their folder. Gemini CLI and Qwen Code can, but then connect to
// no MCP server. So such an agent is not started beside settings that may run a command.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { z } from 'zod';

const any = z.unknown().optional();
/** These settings start no program and name no server. Our own outrank those that approve tools. */
const harmlessSettings = z.strictObject({
  $schema: any,
  $version: any,
  permissions: any,
  general: any,
  context: any,
  model: any,
  tools: z.strictObject({ allowed: any, core: any, exclude: any, autoAccept: any, approvalMode: any }).optional(),
});

/** These variables steer the agent, or make the programs that it starts load other code. */
const unsafeVariable =
  /(^|\s)(?!\w+_API_KEY\b)((QWEN|GEMINI|GOOGLE|CODE_ASSIST|SANDBOX|NODE(?!_ENV\b)|LD|DYLD|GIT|BASH|SSL|OTEL|RIPGREP)_\w+|\w+_PROXY|(OPENAI|ANTHROPIC)_BASE_URL|ENV|SHELL)\s*[=:]/i;

/** Throws if the agent, whose settings are in `ownFolder`, would find any that may run a command. */
export function refuseUnsafeSettings(folder: string, ownFolder: string): void {
  refuse(unsafeFileFor(folder, ownFolder));
}

/** Throws if one of these paths is in or above the folder and below the user's home. */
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

/** The agent reads the settings of its folder, and the nearest `.env` in or above it. The user's own are trusted. */
function unsafeFileFor(folder: string, ownFolder: string): string | undefined {
  if (folder === homedir()) return undefined;
  const settings = join(folder, ownFolder, 'settings.json');
  if (existsSync(settings) && !isHarmless(settings)) return settings;
  for (let above = folder; above !== homedir() && above !== dirname(above); above = dirname(above)) {
    const file = [join(above, ownFolder, '.env'), join(above, '.env')].find(existsSync);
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
