// Reads the steps and handlers of a template, and those of its blocks.
import { type Limits, overLimit } from '../limits.ts';
import type { BodyDeclarations } from './declaration.ts';
import { readList } from './fields.ts';
import type { Handlers, PipelineStep } from './model.ts';
import type { Report } from './report.ts';
import { addedTrigger, impliedStep, type ReadScope, type ReadStep, readStep } from './step.ts';
import { at, isGiven, itemsOf, type Written } from './written.ts';

const lists = ['steps', 'onFailure', 'finally'] as const;

interface Options {
  bodies: BodyDeclarations;
  limits: Limits;
  /** The template, or a block around these steps, has `runsOn`. */
  isPlaced?: boolean;
}

export function readStepTree(template: Written, options: Options, report: Report): ReadScope {
  const { limits } = options;
  const list = at(template, 'steps');
  if (!isGiven(list) || (Array.isArray(list.value) && list.value.length === 0)) {
    report.error('schema', 'steps is required, and must be a list of at least one step.', list);
  }
  // The trigger step that loading adds does not count towards the limit, even when the full form is loaded again.
  const items = writtenSteps(template, 0, limits, report);
  const [first, ...others] = items;
  const asAdded = addedTrigger(new Set(others.map((item) => at(item, 'id').value)));
  const count = JSON.stringify(first?.value) === JSON.stringify(asAdded) ? others.length : items.length;
  if (count > limits.steps) report.stop('limit', overLimit(`The number of steps, ${count},`, 'steps', limits), list);

  const scope = readScope(template, options, report, report);
  if (scope.steps.some(({ step }) => step.kind === 'trigger')) return scope;
  const trigger = addedTrigger(new Set(stepsWithin(scope).map(({ step }) => step.id)));
  return { ...scope, steps: [impliedStep(trigger, list), ...scope.steps] };
}

/** Returns every step as it is written, and stops at a block that nests too deeply. */
function writtenSteps(parent: Written, depth: number, limits: Limits, report: Report): Written[] {
  return lists
    .flatMap((list) => itemsOf(at(parent, list)))
    .flatMap((item) => {
      if (depth >= limits.blockDepth && ['steps', 'each', 'repeat'].some((field) => isGiven(at(item, field)))) {
        report.stop('limit', overLimit('The nesting of blocks', 'blockDepth', limits), item);
      }
      return [item, ...writtenSteps(item, depth + 1, limits, report)];
    });
}

function readScope(parent: Written, outer: Options, parentReport: Report, report: Report): ReadScope {
  const isPlaced = outer.isPlaced || [at(parent, 'runsOn'), at(parent, 'config', 'runsOn')].some(isGiven);
  const options = { ...outer, isPlaced };
  const read = (list: (typeof lists)[number]): ReadStep[] =>
    readList(parent, list, parentReport).flatMap((item, index) => {
      const found = readStep(item, [list, index], options, report);
      if (found && lists.some((field) => isGiven(at(item, field)))) readInside(found, options, report);
      return found ?? [];
    });
  return { steps: read('steps'), onFailure: read('onFailure'), finally: read('finally') };
}

function readInside(block: ReadStep, options: Options, report: Report): void {
  const { step, written } = block;
  const blockReport = report.aboutStep(step.id);
  const inner = readScope(written, options, blockReport, report);
  const list = at(written, 'steps');
  if (Array.isArray(list.value) && list.value.length === 0)
    blockReport.error('schema', 'steps must not be empty.', list);
  block.inner = inner;
  if (isGiven(list)) step.steps = inner.steps.map((read) => read.step);
  Object.assign(step, handlersOf(inner));
  // Outside an each, what the steps of a block overwrite is overwritten by the block.
  if (step.each === undefined) block.writes = [...block.writes, ...stepsOf(inner).flatMap(overwrittenKeys)];
}

function overwrittenKeys({ step, writes, outputKey }: ReadStep): readonly string[] {
  return outputKey !== undefined && (step.config.reducer ?? 'override') === 'override'
    ? [...writes, outputKey]
    : writes;
}

/** Returns a scope's handlers in the full form, which leaves out an empty list. */
export function handlersOf(scope: ReadScope): Handlers {
  const stored = (list: readonly ReadStep[]): PipelineStep[] => list.map(({ step }) => step);
  return {
    ...(scope.onFailure.length > 0 && { onFailure: stored(scope.onFailure) }),
    ...(scope.finally.length > 0 && { finally: stored(scope.finally) }),
  };
}

function stepsOf(scope: ReadScope): ReadStep[] {
  return lists.flatMap((list) => scope[list]);
}

/** Returns the steps and handlers of a scope and of the blocks in it, each block before what it holds. */
export function stepsWithin(scope: ReadScope): ReadStep[] {
  return stepsOf(scope).flatMap((read) => (read.inner ? [read, ...stepsWithin(read.inner)] : read));
}
