// The bodies `pipeline.run` and `pipeline.bashScript` share their extras, and the way in which a script is executed.
import { z } from 'zod';
import { hasCode } from '../../machines/errors.ts';
import { type Limits, overLimit } from '../../machines/limits.ts';
import { parseJsonWithin } from '../../machines/parse-json.ts';
import { literalPlaceholderWarnings } from '../../machines/placeholders.ts';
import { outputOf } from '../../runtime/contract/body.ts';
import type { BodyContext, StepConfig } from '../../runtime/contract/body-context.ts';
import { StepResult } from '../../runtime/contract/step-result.ts';
import { recordOf, scalar } from '../config-fields.ts';
import { policyOf, type Sandbox, sandboxFor } from '../sandbox/policy.ts';
import { runStepProcess } from '../sandbox/run-sandboxed.ts';
import { type Environment, type EnvironmentOptions, environmentOf } from './environment.ts';
import { OutputTail } from './process/output-tail.ts';
import type { ProcessEnd } from './process/run-process.ts';
import { type BashOptions, bashInvocation, type Invocation } from './script/invocation.ts';
import { requireExactReplacements } from './script/old-bash.ts';
import { bindScript } from './script/placeholders.ts';

const envSchema = recordOf(scalar.nullable()).refine(
  (all) => Object.keys(all).every((name) => /^[^=\0]+$/.test(name)),
  { error: 'the name of a variable cannot be empty or contain "="' },
);

/** A sandboxed script has these variables of its own, from the sandbox or from bash. */
const setInSandbox = /^(HOME|TMPDIR|HTTPS?_PROXY|https?_proxy|PWD|OLDPWD|SHELL|SHLVL|HOSTNAME|_)$/;

export const scriptExtras = z.object({
  cwd: z.string().nullish().describe("The same as the step's cwd."),
  env: envSchema.nullish().describe("Variables to add to the step's env."),
  parse: z.enum(['text', 'json']).nullish().describe('How stdout becomes the output. Default "text".'),
  okExitCodes: z.array(z.int().min(0).max(255)).nullish().describe('Exit codes that count as success, beside 0.'),
});
type Extras = z.infer<typeof scriptExtras>;
export type ScriptContext = BodyContext<{ extras: Extras }>;

/** Says where a script runs, and with which variables. */
export interface ScriptPlace {
  cwd: string;
  environment: Environment;
  sandbox: Sandbox | undefined;
}

export interface ScriptEnd extends ProcessEnd {
  /** This is empty unless the step has an `outputKey`. */
  stdout: string;
  tails: Record<'stdout' | 'stderr', OutputTail>;
}

/** Returns the texts, other than the script, in which a script's step fills in placeholders. */
export function renderedSettings({ cwd, env, extras }: StepConfig & { extras: Extras }): string[] {
  return [extras.cwd ?? cwd, ...Object.values({ ...env, ...extras.env })].filter((text) => typeof text === 'string');
}

export function exitCodeKeys({ extras }: { extras: Extras }, stepId: string): string[] {
  return extras.okExitCodes ? [`${stepId}_exitCode`] : [];
}

export async function placeOfScript(ctx: ScriptContext, options?: EnvironmentOptions): Promise<ScriptPlace> {
  const cwd = ctx.workDir();
  const sandbox = await sandboxFor(ctx, policyOf(ctx));
  const isSandboxed = sandbox !== undefined;
  const environment = environmentOf(ctx, { ...options, stepVariables: ctx.config.extras.env, isSandboxed });
  return { cwd, environment, sandbox };
}

export async function executeBash(
  ctx: ScriptContext,
  script: string,
  place: ScriptPlace,
  options?: BashOptions,
): Promise<ScriptEnd> {
  const bound = bindScript(script, ctx.resolve);
  warnOfMissedValues(ctx, script, place);
  // The trial is confined too, since the step's variables can make bash run a file of the working folder.
  await requireExactReplacements(bound, (args) =>
    runStepProcess(ctx, place.sandbox, {
      ...{ program: 'bash', args, input: '', onOutput() {} },
      ...{ cwd: place.cwd, env: place.environment.variables, signal: ctx.signal },
    }),
  );
  return executeProgram(ctx, bashInvocation(bound, options), place);
}

export async function executeProgram(
  ctx: ScriptContext,
  invocation: Invocation,
  { cwd, environment: { variables, secrets }, sandbox }: ScriptPlace,
): Promise<ScriptEnd> {
  const tails = { stdout: new OutputTail(secrets), stderr: new OutputTail(secrets) };
  let stdout = '';
  let stdoutBytes = 0;
  const end = await runStepProcess(ctx, sandbox, {
    ...invocation,
    cwd,
    env: variables,
    signal: ctx.signal,
    onOutput(text, stream) {
      ctx.log(text, stream);
      tails[stream].add(text);
      if (stream === 'stderr' || ctx.config.outputKey === undefined) return;
      stdoutBytes += Buffer.byteLength(text);
      if (stdoutBytes > ctx.limits.outputBytes)
        throw new Error(overLimit("The script's output", 'outputBytes', ctx.limits));
      stdout += text;
    },
  });
  return { ...end, stdout: stdout.trim(), tails };
}

/** Turns a script's end into the step's result. A failure quotes `printed`, and a success also writes `writes`. */
export function resultOfScript(
  { config, stepId, limits }: ScriptContext,
  { exitCode, killedBy, stdout }: ScriptEnd,
  { printed, writes }: { printed: string; writes?: Record<string, unknown> },
): StepResult {
  const { outputKey, extras } = config;
  if (exitCode === null || (exitCode !== 0 && !extras.okExitCodes?.includes(exitCode))) {
    const cause = exitCode === null ? `was killed by ${killedBy}` : `exited with code ${exitCode}`;
    return StepResult.failed(`The script ${cause}${printed && `: ${printed}`}`);
  }
  const output = extras.parse === 'json' && outputKey !== undefined ? parseOutput(stdout, limits) : stdout;
  const exitCodes = exitCodeKeys(config, stepId).map((key) => [key, exitCode]);
  return StepResult.ok({ mutatedState: { ...writes, ...Object.fromEntries(exitCodes), ...outputOf(config, output) } });
}

/** Warns where the script seems to ask for a value that it will not get, since bash would go on without an error. */
function warnOfMissedValues(ctx: ScriptContext, script: string, { environment, sandbox }: ScriptPlace): void {
  if (!ctx.config.extras.allow?.includes('literal-placeholder')) {
    for (const warning of literalPlaceholderWarnings(script, (key) => ctx.read(key) !== undefined)) ctx.warn(warning);
  }
  const assigned = new Set(script.match(/\b\w+(?==)/g));
  for (const name of new Set(script.match(/(?<=\$\{?)\w+/g))) {
    if (!Object.hasOwn(process.env, name) || name in environment.variables || assigned.has(name)) continue;
    if (sandbox && setInSandbox.test(name)) continue;
    ctx.warn(
      `The script reads $${name}, which is withheld from scripts. To pass it on, list it under the template's "secrets"`,
    );
  }
}

function parseOutput(stdout: string, limits: Limits): unknown {
  try {
    return parseJsonWithin(limits, stdout, "the script's output");
  } catch (cause) {
    if (hasCode(cause, 'limit')) throw cause;
    // The parser's message quotes a few characters of the text, which may be a part of a secret.
    const found = stdout ? "The script's output is not JSON (see the step's log)" : 'The script printed nothing';
    throw new Error(`${found}, but extras.parse is json`, { cause });
  }
}
