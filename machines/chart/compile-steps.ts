// Works out what the chart must know of each step, with every default filled in.

import { analyzeExpression } from '../expression/expression.ts';
import { gateFieldsOf, policyOf, showsDiff } from '../template/approval.ts';
import { routesOfAsk } from '../template/ask.ts';
import { type BodyDeclaration, type BodyDeclarations, staysOnNode, withDefaults } from '../template/declaration.ts';
import type { PipelineDefinition, Repeat } from '../template/model.ts';
import { type Scope, type ScopeStep, scopesAround, scopesOf, wrapsOneStep } from '../template/scopes.ts';
import { type BlockSettings, type ChartStep, hasBody } from './chart-step.ts';

export interface CompiledSteps {
  scope: Scope;
  steps: ChartStep[];
}

export const defaultConcurrency = 8;
export const defaultMaxRounds = 5;

export function compileSteps(definition: PipelineDefinition, bodies: BodyDeclarations): CompiledSteps[] {
  const scopes = scopesOf(definition);
  const all = scopes.flatMap((scope) => scope.all);
  const undone = new Set(all.map(({ config }) => config.undoes));
  const readsSteps =
    JSON.stringify(definition).includes('$steps') || all.some(({ config, repeat }) => config.if ?? repeat);
  const isIdempotent = ({ config, bodyKey = '' }: ScopeStep): boolean =>
    withDefaults(config, bodies.get(bodyKey)).extras.idempotent ?? true;
  const nonIdempotentScopes = new Set(
    scopes.flatMap((scope) => (scope.all.every(isIdempotent) ? [] : scopesAround(scope).map(({ number }) => number))),
  );

  // A block around one step has that step's id. The step records the files each time, and the block compares them once.
  const unchanged = definition.rules.filter(({ requires }) => requires.unchanged);
  const fileFields = (
    scope: Scope,
    { id, kind, inner }: ScopeStep,
  ): Pick<ChartStep, 'recordsFiles' | 'comparesFiles'> => {
    if (unchanged.length === 0 || kind === 'trigger') return {};
    const inside = scopes[inner ?? -1];
    const records = unchanged.some(({ requires }) => requires.step === id) && !(inside && wrapsOneStep(inside));
    const required = unchanged.filter(({ step }) => step === id && scope.block?.id !== id);
    return {
      recordsFiles: records || undefined,
      comparesFiles: required.length > 0 ? required.map(({ requires }) => requires.step) : undefined,
    };
  };

  const blockOf = ({ inner, concurrency, onItemFailure, repeat }: ScopeStep): BlockSettings | undefined => {
    const type = inner === undefined ? undefined : scopes[inner]?.type;
    if (inner === undefined || !type) return undefined;
    const common = { scope: inner, type, holdsNonIdempotent: nonIdempotentScopes.has(inner) || undefined };
    if (type === 'each') return { ...common, concurrency: concurrency ?? defaultConcurrency, onItemFailure };
    if (!repeat) return { ...common, isPinned: isPinned(scopes[inner]) || undefined };
    const { max: maxRounds = defaultMaxRounds, delayMs } = repeat;
    return { ...common, maxRounds, delayMs, untilSteps: stepsNamedBy(repeat) };
  };

  const compile = (scope: Scope, step: ScopeStep): ChartStep => {
    const { id, kind } = step;
    const body = bodies.get(step.bodyKey ?? '');
    const config = withDefaults(step.config, body);
    const { outputKey, undoes, extras } = config;
    const block = blockOf(step);
    const defaults = block || body?.asksForAnswer || body?.waits ? undefined : definition.defaults;
    const {
      maxAttempts = 1,
      backoff = 'exponential',
      initialDelayMs = 1000,
      maxDelayMs,
    } = {
      ...defaults?.retryPolicy,
      ...config.retryPolicy,
    };
    const edges = step.waitForStepIds ? [{ sourceStepIds: step.waitForStepIds }] : step.triggers;
    const hasCondition = config.if !== undefined || undoes !== undefined || (scope.block && extras.runWhen);
    const isNamedByUntil = (): boolean =>
      scopesAround(scope).some(({ block }) => block?.repeat && stepsNamedBy(block.repeat).includes(id));
    return {
      id,
      kind,
      edges: edges.filter(({ sourceStepIds }) => sourceStepIds.length > 0),
      runWhen: extras.runWhen,
      outputKey,
      reducer: config.reducer ?? 'override',
      retry: { maxAttempts, backoff, initialDelayMs, maxDelayMs },
      continueOnFail: config.continueOnFail ?? false,
      idempotent: extras.idempotent ?? true,
      timeoutMs: config.timeoutMs ?? (kind === 'trigger' || kind === 'terminal' ? undefined : defaults?.timeoutMs),
      decidesStart: (kind !== 'trigger' && Boolean(hasCondition)) || undefined,
      handler: scope.onFailure.includes(step) ? 'onFailure' : scope.finally.includes(step) ? 'finally' : undefined,
      undoes,
      canBeUndone: undone.has(id) || undefined,
      uninterruptible: config.interruptible === false || undefined,
      retriedWith: retryingBlocksAround(scope),
      keepsOutput: (readsSteps && outputKey !== undefined) || undefined,
      decisions:
        config.ask !== undefined && routesOfAsk(config).length > 0 ? (isNamedByUntil() ? 'any' : 'drawn') : undefined,
      ...fileFields(scope, step),
      policy: policyOf(gateFieldsOf(step)),
      ...workerFields(step, body),
      block,
    };
  };
  return scopes.map((scope) => ({ scope, steps: scope.all.map((step) => compile(scope, step)) }));
}

/** A body that this process lacks is taken to be one of the worker's own. */
function workerFields(
  step: ScopeStep,
  body: BodyDeclaration = {},
): Pick<ChartStep, 'placement' | 'executesOnWorker' | 'capturesDiff'> {
  const { placement } = step;
  if (!placement || !hasBody(step)) return { placement };
  if (staysOnNode(step, body)) return { placement, capturesDiff: showsDiff(step) || undefined };
  return { placement, executesOnWorker: true };
}

function isPinned(scope: Scope | undefined): boolean {
  return scope !== undefined && scope.placement?.scope === scope.number;
}

/** An item has a state of its own, which is dropped with it, so the search ends at the nearest `each`. */
function retryingBlocksAround(scope: Scope): string[] | undefined {
  const { type, block, parent } = scope;
  if (!block || !parent || type === 'each') return undefined;
  const outer = retryingBlocksAround(parent);
  return (block.config.retryPolicy?.maxAttempts ?? 1) > 1 || isPinned(scope) ? [block.id, ...(outer ?? [])] : outer;
}

/** Returns the steps that an `until` names, in its conditions and as `steps.<id>` in its expressions. */
export function stepsNamedBy({ until }: Repeat): string[] {
  return until.flatMap((each) =>
    typeof each === 'string' ? analyzeExpression(each).steps.map(({ id }) => id) : each.step,
  );
}
