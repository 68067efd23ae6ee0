import { z } from 'zod';
import { asText } from '../../machines/json.ts';
import { overLimit } from '../../machines/limits.ts';
import { parseJson } from '../../machines/parse-json.ts';
import { literalPlaceholderWarnings } from '../../machines/placeholders.ts';
import { defineBody, outputOf } from '../../runtime/contract/body.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import { StepResult } from '../../runtime/contract/step-result.ts';
import { recordOf, scalar } from '../config-fields.ts';
import { environmentOf, isWithheld } from './environment.ts';
import { OutputTail } from './process/output-tail.ts';
import { type ProcessEnd, runProcess } from './process/run-process.ts';
import { bashInvocation } from './script/invocation.ts';
import { requireExactReplacements } from './script/old-bash.ts';
import { bindScript, lintScript } from './script/placeholders.ts';

const envSchema = recordOf(scalar.nullable()).refine(
  (all) => Object.keys(all).every((name) => /^[^=\0]+$/.test(name)),
  {
    error: 'the name of a variable cannot be empty or contain "="',
  },
);

const config = z.object({
  script: z.string().describe("Run by plain bash. A placeholder's value is data wherever it stands."),
  extras: z.object({
    cwd: z.string().nullish().describe("Where the script works. Default: the template's cwd, else the run's folder."),
    env: envSchema.nullish().describe('Variables to add to the environment.'),
    parse: z.enum(['text', 'json']).nullish().describe('How stdout becomes the output. Default "text".'),
    okExitCodes: z.array(z.int().min(0).max(255)).nullish().describe('Exit codes that count as success, beside 0.'),
  }),
});
type Context = BodyContext<z.infer<typeof config>>;

export const bashScript = defineBody({
  description: "Runs a bash script. Its trimmed stdout is the step's output.",
  config,
  renders: ({ script, extras }) =>
    [script, extras.cwd, ...Object.values(extras.env ?? {})].filter((text) => typeof text === 'string'),
  writes: ({ extras }, stepId) => [`${stepId}_runDir`, ...(extras.okExitCodes ? [`${stepId}_exitCode`] : [])],
  lint: ({ script }) => lintScript(script),
  async run(ctx) {
    const { outputKey, extras } = ctx.config;
    const cwd = ctx.workDir();
    const { exitCode, killedBy, stdout, stderrTail } = await execute(ctx, cwd);
    if (exitCode === null || (exitCode !== 0 && !extras.okExitCodes?.includes(exitCode))) {
      const cause = exitCode === null ? `was killed by ${killedBy}` : `exited with code ${exitCode}`;
      return StepResult.failed(`The script ${cause}${stderrTail && `: ${stderrTail}`}`);
    }
    const output = extras.parse === 'json' && outputKey !== undefined ? parseOutput(stdout) : stdout;
    return StepResult.ok({
      mutatedState: {
        [`${ctx.stepId}_runDir`]: cwd,
        ...(extras.okExitCodes && { [`${ctx.stepId}_exitCode`]: exitCode }),
        ...outputOf(ctx.config, output),
      },
    });
  },
});

async function execute(ctx: Context, cwd: string): Promise<ProcessEnd & { stdout: string; stderrTail: string }> {
  const { script, outputKey, extras } = ctx.config;
  const bound = bindScript(script, ctx.resolve);
  const additions = Object.entries(extras.env ?? {})
    .filter(([, value]) => value !== null)
    .map(([name, value]) => [name, ctx.render(asText(value))] as const);
  const { variables, secrets } = environmentOf(ctx, additions);
  warnOfMissedValues(ctx, variables);
  await requireExactReplacements(bound, { cwd, env: variables, signal: ctx.signal });

  const stderr = new OutputTail(secrets);
  let stdout = '';
  let stdoutBytes = 0;
  const collectStdout = (text: string): void => {
    stdoutBytes += Buffer.byteLength(text);
    if (stdoutBytes > ctx.limits.outputBytes)
      throw new Error(overLimit("The script's output", 'outputBytes', ctx.limits));
    stdout += text;
  };
  const end = await runProcess({
    ...bashInvocation(bound),
    cwd,
    env: variables,
    signal: ctx.signal,
    onOutput(text, stream) {
      ctx.log(text, stream);
      if (stream === 'stderr') stderr.add(text);
      else if (outputKey !== undefined) collectStdout(text);
    },
  });
  return { ...end, stdout: stdout.trim(), stderrTail: stderr.text() };
}

/** Warns where the script seems to ask for a value that it will not get, since bash would go on without an error. */
function warnOfMissedValues(ctx: Context, variables: Record<string, string>): void {
  const { script, extras } = ctx.config;
  if (!extras.allow?.includes('literal-placeholder')) {
    for (const warning of literalPlaceholderWarnings(script, (key) => ctx.read(key) !== undefined)) ctx.warn(warning);
  }
  const assigned = new Set(script.match(/\b\w+(?==)/g));
  for (const name of new Set(script.match(/(?<=\$\{?)\w+/g))) {
    if (!Object.hasOwn(process.env, name) || !isWithheld(name) || name in variables || assigned.has(name)) continue;
    ctx.warn(
      `The script reads $${name}, which is withheld from scripts. To pass it on, list it under the template's "secrets"`,
    );
  }
}

function parseOutput(stdout: string): unknown {
  try {
    return parseJson(stdout);
  } catch (cause) {
    // The parser's message quotes a few characters of the text, which may be a part of a secret.
    const found = stdout ? "The script's output is not JSON (see the step's log)" : 'The script printed nothing';
    throw new Error(`${found}, but extras.parse is json`, { cause });
  }
}
