import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { EarlierChildren } from '../../machines/chart/earlier-children.ts';
import type { TaskOutcome } from '../../machines/chart/wait.ts';
import { isObject, type Json, type JsonObject } from '../../machines/json.ts';
import { sampleOf, violationsOf } from '../../machines/json-schema.ts';
import { valueAt } from '../../machines/lookup.ts';
import { storedName } from '../../machines/template/schema.ts';
import { defineBody, outputOf } from '../../runtime/contract/body.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import { StepResult } from '../../runtime/contract/step-result.ts';
import { evaluatePredicate, type Predicate, predicateSchema } from './predicate.ts';

const key = z.string().min(1);

const config = z.object({
  extras: z
    .object({
      templateId: storedName.describe("The template to call. Its input is the step's inputKeys."),
      resultKey: key.nullish().describe("The key of the child's state to give. Default: the whole state."),
      iterableKey: key.nullish().describe('A list: the template is called once for each item.'),
      itemKey: key.nullish().describe('The input key that holds the item. Default "item".'),
      concurrency: z.int().min(1).nullish().describe('How many items run at a time. Default 8.'),
      onItemFailure: z.enum(['fail', 'continue']).nullish().describe('Default "fail".'),
      until: predicateSchema.nullish().describe("The template is called again until this holds of the child's state."),
      maxRounds: z.int().min(1).nullish().describe('How many calls "until" may take. Default 5.'),
    })
    .refine(({ iterableKey, until }) => !(iterableKey && until), {
      path: ['until'],
      error: 'a call has iterableKey or until, not both; put the loop in the template that each item calls',
    }),
});
type Context = BodyContext<z.infer<typeof config>>;

/** A call over a list keeps this while it waits. It is journalled, and a call that version 0.1.0 began has none. */
type ItemsMemo = {
  /** This is a hash of the list and of the input that its items share. */
  digest: string;
  /** By position, these are the outputs that a retry has kept. The children are for the other positions, in order. */
  kept: Record<number, Json>;
};

export const callPipeline = defineBody({
  description: 'Runs another template as a child: once, for each item of a list, or until a predicate holds.',
  config,
  reads: ({ extras }) => (extras.iterableKey ? [extras.iterableKey] : []),
  outputKey: 'subflow_result',
  gathers: ({ extras }) => Boolean(extras.iterableKey),
  supportsDryRun: true,
  run(ctx) {
    const { templateId, iterableKey, until } = ctx.config.extras;
    const earlier = ctx.memo as EarlierChildren | undefined;
    if (iterableKey) return callForEach(ctx, iterableKey, earlier);
    if (until) return earlier ? continueRounds(ctx, until, earlier) : startRound(ctx, 1, {});
    return StepResult.suspendUntilTasksComplete([ctx.startChild(templateId, { input: inputOf(ctx) })]);
  },
  resume(ctx, { tasks = [] }) {
    const { iterableKey, until } = ctx.config.extras;
    if (iterableKey) return collectItemResults(ctx, tasks, (ctx.memo as ItemsMemo | undefined)?.kept);
    const [child] = tasks;
    if (!child) throw new Error('The call was resumed without its child run');
    return until && isObject(child.output)
      ? endRound(ctx, until, child.id, child.output)
      : completeFromChild(ctx, child);
  },
});

function inputOf(ctx: Context): JsonObject {
  const entries = (ctx.config.inputKeys ?? []).flatMap((key) => {
    const value = readInputKey(ctx, key);
    return value === undefined ? [] : [[key, value] as const];
  });
  return Object.fromEntries(entries);
}

/** As with a placeholder, a skipped step's output is absent and any other missing key fails the step. */
function readInputKey(ctx: Context, key: string): Json | undefined {
  try {
    return ctx.resolve({ key, source: 'any', optional: false });
  } catch (cause) {
    throw new Error(`inputKeys names "${key}", but there is no such key in the run's state or input`, { cause });
  }
}

function callForEach(ctx: Context, iterableKey: string, earlier: EarlierChildren | undefined): StepResult {
  const { templateId, itemKey, concurrency, onItemFailure } = ctx.config.extras;
  const items = ctx.read(iterableKey);
  if (!Array.isArray(items)) {
    if (ctx.dryRun) return complete(ctx, []);
    const hint = typeof items === 'string' ? '. A script gives a list with extras.parse: json' : '';
    return StepResult.failed(`"${iterableKey}" ${items === undefined ? 'has no value' : 'is not a list'}${hint}`);
  }
  if (items.length === 0) return complete(ctx, []);
  const input = inputOf(ctx);
  const digest = createHash('sha256')
    .update(JSON.stringify([items, input]))
    .digest('base64');
  const kept = earlier ? completedItems(ctx, earlier, digest, items.length) : {};
  const open = items.filter((_, index) => !(index in kept));
  if (open.length === 0) return collectItemResults(ctx, [], kept);
  const ids = open.map((item) => ctx.startChild(templateId, { input: { ...input, [itemKey ?? 'item']: item } }));
  return StepResult.suspendUntilTasksComplete(ids, {
    concurrency: concurrency ?? 8,
    failFast: onItemFailure !== 'continue',
    memo: { digest, kept } satisfies ItemsMemo,
  });
}

/** Returns the outputs that a retry keeps. If the list or the input has changed since, it keeps none. */
function completedItems(ctx: Context, earlier: EarlierChildren, digest: string, count: number): ItemsMemo['kept'] {
  const memo = (earlier.memo as ItemsMemo | null) ?? { digest, kept: {} };
  const positions = [...Array(count).keys()].filter((index) => !(index in memo.kept));
  if (memo.digest !== digest || positions.length !== earlier.children.length) return {};
  const { outputSchema = true } = ctx.config;
  const completed = earlier.children.flatMap((child, index) => {
    const { output } = child.output === undefined ? child : resultOf(ctx, { id: child.id, output: child.output });
    // An output that does not fit would fail every retry, so its item runs again.
    return output === undefined || violationsOf(outputSchema, output).length > 0 ? [] : [[positions[index], output]];
  });
  return { ...memo.kept, ...Object.fromEntries(completed) };
}

function collectItemResults(ctx: Context, children: readonly TaskOutcome[], kept: ItemsMemo['kept'] = {}): StepResult {
  const results = children.map((child) => resultOf(ctx, child));
  const failure = results.find(({ error }) => error !== undefined)?.error;
  if (failure !== undefined && ctx.config.extras.onItemFailure !== 'continue') return StepResult.failed(failure);
  const fresh = results.map(({ output, error }) => (error === undefined ? output : { failed: true, error })).values();
  const length = children.length + Object.keys(kept).length;
  return complete(
    ctx,
    Array.from({ length }, (_, index) => (index in kept ? kept[index] : fresh.next().value)),
  );
}

function startRound(ctx: Context, round: number, previous: JsonObject): StepResult {
  const input = { ...inputOf(ctx), ...previous, round };
  // A gate in the child must be answered afresh in every round.
  const id = ctx.startChild(ctx.config.extras.templateId, { input, dropAnswers: round > 1 });
  return StepResult.suspendUntilTasksComplete([id], { memo: round });
}

/** A retry repeats the round that failed. A loop that ran out goes on, for another `maxRounds`. */
async function continueRounds(ctx: Context, until: Predicate, earlier: EarlierChildren): Promise<StepResult> {
  const round = Number(earlier.memo);
  const state = earlier.children[0]?.output;
  if (isObject(state) && !(await untilHolds(ctx, until, round, state))) return startRound(ctx, round + 1, state);
  return startRound(ctx, round, round > 1 ? earlier.lastInput : {});
}

async function endRound(ctx: Context, until: Predicate, id: string, state: JsonObject): Promise<StepResult> {
  const round = Number(ctx.memo);
  if (await untilHolds(ctx, until, round, state)) return completeFromChild(ctx, { id, output: state });
  if (round % (ctx.config.extras.maxRounds ?? 5) !== 0) return startRound(ctx, round + 1, state);
  return StepResult.failed(`extras.until still does not hold at the limit of ${round} rounds (extras.maxRounds)`);
}

async function untilHolds(ctx: Context, until: Predicate, round: number, state: JsonObject): Promise<boolean> {
  // Samples are the same in every round, so a dry run has seen all that it can after the first.
  if (ctx.dryRun) return true;
  const input = { ...inputOf(ctx), round };
  const sources = { any: { ...input, ...state }, state, trigger: input, secret: {}, steps: {}, run: {} };
  return evaluatePredicate(until, {
    read: ({ source, key }) => valueAt(sources[source], key),
    workDir: ctx.workDir,
    signal: ctx.signal,
  });
}

function completeFromChild(ctx: Context, child: TaskOutcome): StepResult {
  const result = resultOf(ctx, child);
  return result.error === undefined ? complete(ctx, result.output) : StepResult.failed(result.error);
}

/** Returns a child's outcome, with its state narrowed to `resultKey`. */
function resultOf(ctx: Context, child: TaskOutcome): TaskOutcome {
  const { templateId, resultKey } = ctx.config.extras;
  const { id } = child;
  if (child.error !== undefined) return child;
  // In a dry run the child's sample values need not fit this step's schema, so a sample of that schema replaces them.
  if (ctx.dryRun && ctx.config.outputSchema !== undefined) return { id, output: sampleOf(ctx.config.outputSchema) };
  if (!resultKey) return child;
  const output: Json | undefined = valueAt(child.output, resultKey);
  if (output !== undefined) return { id, output };
  if (ctx.dryRun) return { id, output: sampleOf(undefined) };
  return { id, error: `The run ${id} of "${templateId}" ended without "${resultKey}" (extras.resultKey) in its state` };
}

function complete(ctx: Context, output: unknown): StepResult {
  return StepResult.ok({ mutatedState: outputOf(ctx.config, output) });
}
