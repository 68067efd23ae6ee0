// The tools with which a user's own coding agent writes and tries templates. None of them answers a gate.
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { type CheckOptions, checkTemplate } from '../../machines/check/check.ts';
import { RunchartError } from '../../machines/errors.ts';
import { hasEnded, type PipelineRun, runStatuses } from '../../machines/run.ts';
import { didYouMean } from '../../machines/template/wording.ts';
import type { WorkspaceClient } from '../http/client.ts';
import { describeBody } from '../library/describe-body.ts';
import { manualPages, readManualPage } from './manual.ts';
import type { Tools } from './tools.ts';

export const authoringInstructions =
  'Runchart runs pipelines that are written as YAML templates. Read the pages "language" and "templates" with ' +
  'read_reference, write the template, call check_template until it has no errors, and try it with a dry run. ' +
  'Only a person can answer a gate, with `runchart approve` or in the console.';

type WithWorkspace = <Result>(work: (workspace: WorkspaceClient) => Promise<Result>) => Promise<Result>;

const templateText = z.string().describe("The template's YAML or JSON text.");
const runId = z.string().describe("The run's id.");
const page = { cursor: z.string().optional().describe('The nextCursor of the previous page.') };
const waitSeconds = z
  .int()
  .min(0)
  .max(600)
  .default(30)
  .describe('How long to wait for the run to end or to reach a gate.');

function tool<Input>(
  description: string,
  input: z.ZodObject & z.ZodType<Input>,
  call: (input: Input) => unknown,
): Tools[string] {
  return { description, input, call: async (given) => call(given as Input) } as Tools[string];
}

export function authoringTools(options: CheckOptions, withWorkspace: WithWorkspace): Tools {
  return {
    read_reference: tool(
      "Read a page of Runchart's manual.",
      z.strictObject({ page: z.enum(manualPages).default('language') }),
      ({ page }) => readManualPage(page),
    ),
    list_bodies: tool(
      'List the bodies that a step can name as its bodyKey. With a key, describe that body and its config in full.',
      z.strictObject({ key: z.string().optional() }),
      ({ key }) => {
        if (key === undefined)
          return [...options.bodies].map(([each, { description }]) => ({ key: each, description }));
        const body = options.bodies.get(key);
        if (body) return describeBody(key, body);
        throw new RunchartError('not-found', `There is no body "${key}".${didYouMean(key, options.bodies.keys())}`);
      },
    ),
    check_template: tool(
      'Validate a template, explore its paths and prove its rules. Nothing is saved or run.',
      z.strictObject({ template: templateText }),
      ({ template }) => checkTemplate(template, options),
    ),
    start_run: tool(
      'Start a run, and return it once it has ended or waits. A template given as text is first saved under its id. ' +
        'Unless dryRun is true, its scripts and agents really execute.',
      z.strictObject({
        template: templateText.optional(),
        templateId: z.string().optional().describe('The id of a saved template.'),
        input: z.record(z.string(), z.unknown()).optional(),
        dryRun: z.boolean().default(false),
        waitSeconds,
      }),
      async ({ template, templateId, input, dryRun, waitSeconds }) => {
        if ((template === undefined) === (templateId === undefined)) {
          throw new RunchartError('invalid-input', 'Give either template or templateId');
        }
        const start = { input, dryRun, idempotencyKey: randomUUID() };
        const { id } = await withWorkspace(async (workspace) =>
          workspace.start(templateId ?? (await workspace.putTemplate(template ?? '')).id, start),
        );
        return withWorkspace((workspace) => whenIdle(workspace, id, waitSeconds));
      },
    ),
    get_run: tool(
      "Get a run's status, steps and state, and what it waits for.",
      z.strictObject({ runId, waitSeconds: waitSeconds.default(0) }),
      ({ runId, waitSeconds }) => withWorkspace((workspace) => whenIdle(workspace, runId, waitSeconds)),
    ),
    list_runs: tool(
      'List runs, newest first.',
      z.strictObject({ templateId: z.string().optional(), status: z.enum(runStatuses).optional(), ...page }),
      (filter) => withWorkspace((workspace) => workspace.listRuns({ ...filter, limit: 20 })),
    ),
    get_logs: tool(
      "Read what a run's steps logged, oldest first.",
      z.strictObject({ runId, stepId: z.string().optional(), ...page }),
      ({ runId, ...query }) => withWorkspace((workspace) => workspace.logs(runId, { ...query, limit: 50 })),
    ),
  };
}

async function whenIdle(workspace: WorkspaceClient, id: string, seconds: number): Promise<PipelineRun> {
  const signal = AbortSignal.timeout(seconds * 1000);
  try {
    for await (const run of seconds > 0 ? workspace.watch(id, { signal }) : []) {
      if (hasEnded(run.status) || run.status === 'suspended') return run;
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  return workspace.getRun(id);
}
