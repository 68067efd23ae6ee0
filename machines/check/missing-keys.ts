// This check reports `missing-key`. It must agree with the runtime on when a key has a value.
import { hasBody } from '../chart/chart-step.ts';
import type { StepRecord } from '../chart/context.ts';
import { includes, union } from '../chart/order.ts';
import { type Placeholder, placeholdersIn } from '../placeholders.ts';
import { extrasOf } from '../template/config.ts';
import { keysOf } from '../template/declaration.ts';
import type { Choice } from '../template/issue.ts';
import type { PipelineDefinition } from '../template/model.ts';
import { didYouMean, listOf, show } from '../template/wording.ts';
import { itemsOf, membersOf, type Written } from '../template/written.ts';
import { choose } from './choices.ts';
import { allows, type Finding, type PendingCheck, reportIfPossible, warning } from './finding.ts';
import { type Graph, keysCovering, type StepNode } from './graph.ts';
import type { CheckModel } from './model.ts';
import { type EventKeys, type Start, startsOf } from './starts.ts';

interface Need extends Pick<Placeholder, 'key' | 'source'> {
  /**
   * The key is read like a placeholder, so it renders empty if it is an output or an optional input that was not given.
   */
  mayBeEmpty: boolean;
}

const alwaysThere = ['workspace_id', 'pipeline_run_id', 'step_id'];

export function missingKeys({ graph, definition }: CheckModel, events: EventKeys): PendingCheck[] {
  const starts = startsOf(graph, definition, events);
  const undeclared = union(graph.nodes.filter(mayWriteAnything).map(({ bit }) => bit));
  const tolerant = union(graph.nodes.filter(({ config }) => config.continueOnFail).map(({ bit }) => bit));
  const readers = graph.nodes.filter((node) => !allows(node, 'missing-key'));

  return readers.flatMap((target) =>
    needsOf(target, definition).flatMap((need) => {
      const writers = need.source === 'trigger' ? [] : graph.writersOf(need.key).filter((writer) => writer !== target);
      const unlisted = undeclared | (keysCovering(need.key).includes('_stepErrors') ? tolerant : 0n);
      if (need.source !== 'trigger' && writers.length === 0 && (target.atStart & unlisted) !== 0n) return [];
      if (writers.some((writer) => mayBeLeftEmptyBy(writer, need) && includes(target.atStart, writer.bit))) return [];
      const lacking = starts.filter((start) => !supplies(start, need, definition));
      if (lacking.length === 0) return [];

      const opening = (trigger: StepNode): Choice[] | undefined => {
        const start = lacking.find(({ entry }) => entry === trigger);
        return start && (starts.length > 1 ? [choose.trigger(trigger, start.text)] : []);
      };
      const preventers = new Map(
        writers.map((writer) => [writer, (record: StepRecord) => provides(writer, record, need)]),
      );
      return reportIfPossible({ target, slice: target.slice, preventers, opening }, (path): Finding => {
        const message = `it reads ${show(need.key)}, ${explain(graph, definition, target, need, writers)}`;
        const { issue, place } = warning('missing-key', target, message, path);
        return {
          issue,
          place: (written) => mentionOf(need.key, written.steps.get(target.id)?.config) ?? place(written),
        };
      });
    }),
  );
}

/** Says whether a step may write any key. A plain function, or a body that is unknown here, declares no writes. */
function mayWriteAnything({ step, body }: StepNode): boolean {
  return hasBody(step) && !body?.config && !body?.reads && !body?.writes;
}

function needsOf({ id, step, body, config }: StepNode, { cwd }: PipelineDefinition): Need[] {
  if (!hasBody(step)) return [];
  const { allowUnresolvedPlaceholders, runWhen } = config.extras;
  const worksInCwd = cwd?.includes('{{') && body && !config.extras.cwd && extrasOf(body)?.includes('cwd');
  const texts = [...keysOf(body?.renders, config, id), ...(cwd && worksInCwd ? [cwd] : [])];
  const placeholders = [
    ...texts
      .flatMap(placeholdersIn)
      .filter(({ optional, source }) => !optional && !['secret', 'steps', 'run'].includes(source)),
    ...(config.inputKeys ?? []).map((key) => ({ key, source: 'any' }) as const),
  ];
  const needs: Need[] = [
    ...(allowUnresolvedPlaceholders ? [] : placeholders).map(({ key, source }) => ({ key, source, mayBeEmpty: true })),
    ...keysOf(body?.reads, config, id).map((key) => ({ key, source: 'any', mayBeEmpty: false }) as const),
  ];
  // A step that runs only when a key has some value cannot find it missing.
  const tested = runWhen && !runWhen.in.includes(null) ? keysCovering(runWhen.key) : [];
  const open = needs.filter(
    ({ key, source }) => source !== 'any' || !(alwaysThere.includes(key) || tested.includes(key)),
  );
  return [...new Map(open.map((need) => [`${need.source} ${need.key}`, need])).values()];
}

function supplies({ keys }: Start, { key, source, mayBeEmpty }: Need, { inputs }: PipelineDefinition): boolean {
  if (source === 'state') return false;
  const isOptionalInput = (name: string): boolean => inputs.some((input) => input.key === name);
  return !keys || keysCovering(key).some((name) => keys.has(name) || (mayBeEmpty && isOptionalInput(name)));
}

function isOutputOf({ config: { outputKey } }: StepNode, { key }: Need): boolean {
  return outputKey !== undefined && keysCovering(key).includes(outputKey);
}

function mayBeLeftEmptyBy(writer: StepNode, need: Need): boolean {
  return need.mayBeEmpty && isOutputOf(writer, need);
}

function provides(writer: StepNode, { status, skippedAt }: StepRecord, need: Need): boolean {
  if (status === 'completed' || mayBeLeftEmptyBy(writer, need)) return true;
  return (
    skippedAt !== undefined && writer.config.extras.runWhen?.skippedOutput !== undefined && isOutputOf(writer, need)
  );
}

function explain(
  graph: Graph,
  { inputs }: PipelineDefinition,
  reader: StepNode,
  need: Need,
  writers: StepNode[],
): string {
  const { key, source } = need;
  const ids = (nodes: StepNode[]): string =>
    listOf(
      nodes.map(({ id }) => show(id)),
      'or',
    );
  const beside = writers.filter(({ bit }) => !includes(reader.slice, bit));
  if (beside.length > 0) return `which is written by ${ids(writers)}, but it does not wait for ${ids(beside)}.`;
  if (writers.length > 0) return `which is missing when it starts without ${ids(writers)} having completed.`;
  const [root = key] = key.split('.');
  if (inputs.some((input) => input.key === root)) {
    return source === 'state'
      ? 'which is an input, and so not in $state.'
      : 'an input that may be left out. Make it required, or give it a defaultValue.';
  }
  const hint = didYouMean(root, [...graph.writtenKeys, ...inputs.map((input) => input.key)]);
  const nobody = source === 'trigger' ? 'which no' : 'which no step before it writes and no';
  const isPlaceholder = source === 'any' && need.mayBeEmpty && !reader.config.inputKeys?.includes(key);
  const escaping = isPlaceholder ? ` If it is meant as text, write \\{{${key}}}.` : '';
  return `${nobody} input or trigger supplies.${hint || ' If the caller gives it, declare it under inputs.'}${escaping}`;
}

/** Finds the text in a step's config that names the key. */
function mentionOf(key: string, written: Written | undefined): Written | undefined {
  if (!written) return undefined;
  const { value } = written;
  if (typeof value === 'string') {
    return value === key || placeholdersIn(value).some((placeholder) => placeholder.key === key) ? written : undefined;
  }
  const parts = [...itemsOf(written), ...membersOf(written).map(([, member]) => member)];
  return parts.map((part) => mentionOf(key, part)).find(Boolean);
}
