// Splits a template into scopes: the template itself, and the inside of each block. Each scope compiles to a chart of
// its own. Stored charts refer to scopes and steps by their positions here, so the order that this file gives must not change.
import { isBlock, type PipelineDefinition, type PipelineNodeConfig, type PipelineStep } from './model.ts';
import type { Placement } from './placement.ts';

/** The trigger step of a block's scope has this id, which no step of a template can have. */
export const blockEntry = '';

/**
 * A step as its scope sees it. It has the `env`, `cwd`, `secrets`, `mode` and `sandbox` of the blocks around it. A
 * block has only the config that concerns it as a whole, and no body. What it holds is in the scope numbered `inner`.
 */
export interface ScopeStep extends PipelineStep {
  inner?: number;
  placement?: Placement;
}

/** A list of sibling steps, with their handlers. */
export interface Scope {
  /** This is the scope's position in the result of `scopesOf`. The template's own scope is 0. */
  number: number;
  /** A scope is entered once, once for each item, or once for each round. */
  type: 'once' | 'each' | 'repeat';
  /** Every scope but the template's lies inside a block, which is a step of the scope `parent`. */
  parent?: Scope;
  block?: ScopeStep;
  /** The scope's steps have this placement, unless they name another queue. */
  placement?: Placement;
  steps: ScopeStep[];
  onFailure: ScopeStep[];
  finally: ScopeStep[];
  /** These are the steps and then the handlers, in the order of their records in a run. */
  all: ScopeStep[];
}

/**
 * Returns a template's scopes, each before those inside it.
 *
 * Two short forms are spelled out here, and both give the inner step the id of its block. A step with `each` or `repeat`
 * and no `steps` becomes a block around that step. A loop with handlers becomes a plain block that has the handlers,
 * around the loop, so that they run once and not for each item or round. So does a `repeat` with `runsOn`, whose
 * rounds share one worker.
 */
export function scopesOf(definition: PipelineDefinition): Scope[] {
  const scopes: Scope[] = [];
  const add = (place: Pick<Scope, 'type' | 'parent' | 'block'>, content: Content, queue?: string): number => {
    const scope: Scope = { number: scopes.length, ...place, steps: [], onFailure: [], finally: [], all: [] };
    const placement = queue === undefined ? place.parent?.placement : { queue, scope: scope.number };
    if (placement) scope.placement = placement;
    scopes.push(scope);
    for (const list of ['steps', 'onFailure', 'finally'] as const) {
      scope[list] = (content[list] ?? []).map((written) => {
        const step = inheriting(written, place.block?.config);
        // Naming the queue again changes nothing, except that the items of an `each` then get workers of their own.
        const { runsOn } = step.config;
        const queue = runsOn !== placement?.queue || step.each !== undefined ? runsOn : undefined;
        if (!isBlock(step))
          return queue ? { ...step, placement: { queue } } : placement ? { ...step, placement } : step;
        const { block, type, inside } = splitBlock(step, queue !== undefined);
        const steps = [entryStep, ...(inside.steps ?? [])];
        if (placement) block.placement = placement;
        block.inner = add({ type, parent: scope, block }, { ...inside, steps }, queue);
        return block;
      });
    }
    scope.all = [...scope.steps, ...scope.onFailure, ...scope.finally];
    return scope.number;
  };
  add({ type: 'once' }, definition, definition.runsOn);
  return scopes;
}

type Content = Pick<PipelineStep, 'steps' | 'onFailure' | 'finally'>;

const entryStep: PipelineStep = { id: blockEntry, kind: 'trigger', triggers: [], config: {} };

function inheriting(step: PipelineStep, outer: PipelineNodeConfig = {}): PipelineStep {
  const { config } = step;
  const inherited: PipelineNodeConfig = {};
  if (outer.env) inherited.env = { ...outer.env, ...config.env };
  if (outer.secrets) inherited.secrets = [...new Set([...outer.secrets, ...(config.secrets ?? [])])];
  if (outer.cwd !== undefined && (config.cwd ?? config.extras?.cwd) === undefined) inherited.cwd = outer.cwd;
  if (outer.mode !== undefined && config.mode === undefined) inherited.mode = outer.mode;
  if (outer.sandbox !== undefined && config.sandbox === undefined) inherited.sandbox = outer.sandbox;
  return Object.keys(inherited).length > 0 ? { ...step, config: { ...config, ...inherited } } : step;
}

function splitBlock(
  step: PipelineStep,
  movesToQueue: boolean,
): { block: ScopeStep; type: Scope['type']; inside: Content } {
  const { bodyKey, steps, onFailure, finally: last, each, as, concurrency, onItemFailure, repeat, ...place } = step;
  const loop = each !== undefined ? { each, as, concurrency, onItemFailure } : repeat && { repeat };
  // The block decides whether it starts and what its failure means. The step inside it must not decide that again.
  const { if: condition, optional, continueOnFail, undoes, interruptible, extras, ...rest } = step.config;
  const { runWhen, ...innerExtras } = extras ?? {};
  const innerConfig = { ...rest, extras: innerExtras };
  const { env, cwd, secrets, mode, sandbox, label, outputKey, reducer, timeoutMs, retryPolicy } = rest;
  const always = { env, cwd, secrets, mode, label, if: condition, optional, continueOnFail, undoes, interruptible };
  const outer = (config: PipelineNodeConfig): ScopeStep => ({
    ...place,
    kind: place.kind === 'join' ? 'join' : 'listen',
    config: { ...always, sandbox, ...config, extras: { runWhen, allow: extras?.allow } },
  });
  const inner = { id: step.id, kind: place.kind === 'join' ? 'listen' : place.kind, bodyKey, triggers: [] } as const;

  if (loop && (onFailure?.length || last?.length || (repeat && movesToQueue))) {
    // The handlers of a block with `steps` run within each of its attempts, so its timeout and retries stay outside.
    const limits = steps ? { timeoutMs, retryPolicy } : {};
    const config = steps ? { ...innerConfig, timeoutMs: undefined, retryPolicy: undefined } : innerConfig;
    const inside = { steps: [{ ...inner, triggers: [], ...loop, steps, config }], onFailure, finally: last };
    return { block: outer(limits), type: 'once', inside };
  }
  const type = each !== undefined ? 'each' : repeat ? 'repeat' : 'once';
  if (steps) {
    const block = {
      ...outer({ outputKey, reducer, outputSchema: rest.outputSchema, timeoutMs, retryPolicy }),
      ...loop,
    };
    return { block, type, inside: { steps, onFailure, finally: last } };
  }
  // The outputs of items are gathered under the block's key, and those of rounds are written by the step itself.
  const block = { ...outer(type === 'each' ? { outputKey, reducer } : {}), ...loop };
  const config = type === 'each' ? { ...innerConfig, reducer: undefined } : innerConfig;
  return { block, type, inside: { steps: [{ ...inner, triggers: [], config }] } };
}

/** Says whether a scope only wraps one step that has the id of its block. */
export function wrapsOneStep({ block, steps }: Scope): boolean {
  return block !== undefined && steps[1]?.id === block.id;
}

/** Returns a scope and those around it, the innermost first. */
export function scopesAround(scope: Scope): Scope[] {
  return scope.parent ? [scope, ...scopesAround(scope.parent)] : [scope];
}
