import { z } from 'zod';
import { defineBody } from '../../runtime/contract/body.ts';
import { lintPlainScript } from './script/lint.ts';
import {
  executeBash,
  exitCodeKeys,
  placeOfScript,
  renderedSettings,
  resultOfScript,
  scriptExtras,
} from './script-step.ts';

export const bashScript = defineBody({
  description: "Runs a bash script. Its trimmed stdout is the step's output.",
  staysOnNode: false,
  config: z.object({
    script: z.string().describe("Run by plain bash. A placeholder's value is data wherever it stands."),
    extras: scriptExtras,
  }),
  renders: (config) => [config.script, ...renderedSettings(config)],
  writes: (config, stepId) => [`${stepId}_runDir`, ...exitCodeKeys(config, stepId)],
  lint: ({ script }) => lintPlainScript(script),
  async run(ctx) {
    const place = await placeOfScript(ctx);
    const end = await executeBash(ctx, ctx.config.script, place);
    return resultOfScript(ctx, end, {
      printed: end.tails.stderr.text(),
      writes: { [`${ctx.stepId}_runDir`]: place.cwd },
    });
  },
});
