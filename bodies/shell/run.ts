import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { fillPlaceholders } from '../../machines/placeholders.ts';
import { defineBody } from '../../runtime/contract/body.ts';
import { removeFolder } from '../../runtime/contract/remove-folder.ts';
import { maxTailBytes } from './process/output-tail.ts';
import { type Interpreter, interpreterOf } from './script/interpreter.ts';
import { lintRun } from './script/lint.ts';
import { cleanScript } from './script/placeholders.ts';
import {
  executeBash,
  executeProgram,
  exitCodeKeys,
  placeOfScript,
  renderedSettings,
  resultOfScript,
  type ScriptContext,
  type ScriptEnd,
  type ScriptPlace,
  scriptExtras,
} from './script-step.ts';

export const run = defineBody({
  description: "Runs a script that stops at its first failing command. Its trimmed stdout is the step's output.",
  staysOnNode: false,
  config: z.object({
    run: z.string().describe('Run by bash with -e and pipefail, or by the program that a first line "#!…" names.'),
    extras: scriptExtras,
  }),
  renders: (config) => [config.run, ...renderedSettings(config)],
  writes: exitCodeKeys,
  lint: (config) => lintRun(config.run),
  async run(ctx) {
    const script = cleanScript(ctx.config.run);
    const interpreter = interpreterOf(script);
    const place = await placeOfScript(ctx, { onlyListedCredentials: true });
    const end =
      interpreter.type === 'bash'
        ? await executeBash(ctx, script, place, interpreter)
        : await executeFile(ctx, script, place, interpreter);
    return resultOfScript(ctx, end, { printed: endOfOutput(end) });
  },
});

/** The file is kept out of the working folder, where `git add --all` would find it. */
async function executeFile(
  ctx: ScriptContext,
  script: string,
  place: ScriptPlace,
  { program, args }: Extract<Interpreter, { type: 'other' }>,
): Promise<ScriptEnd> {
  // Saving has refused every placeholder, so this only takes the backslash off those that are escaped.
  const text = fillPlaceholders(script, ({ key }) => {
    throw new Error(`{{${key}}} cannot be quoted for ${program}. Pass it through env`);
  });
  const folder = await mkdtemp(join(tmpdir(), 'runchart-script-'));
  try {
    const file = join(folder, 'script');
    await writeFile(file, text);
    return await executeProgram(ctx, { program, args: [...args, file], input: '' }, place);
  } finally {
    await removeFolder(folder);
  }
}

/** Each stream gets at least half of the room, so that a flood on one cannot push the other out. */
function endOfOutput({ tails }: ScriptEnd): string {
  const stderrBytes = Buffer.byteLength(tails.stderr.text(maxTailBytes / 2));
  const stdout = tails.stdout.text(maxTailBytes - stderrBytes);
  const stderr = tails.stderr.text(maxTailBytes - Buffer.byteLength(stdout));
  return [stdout, stderr].filter(Boolean).join('\n');
}
