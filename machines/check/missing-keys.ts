// This check reports `missing-key`. It must agree with the runtime on when a key has a value.
import { hasBody } from '../chart/chart-step.ts';
import type { StepRecord } from '../chart/context.ts';
import { includes, type StepSet, union } from '../chart/order.ts';
import type { Choice } from '../template/issue.ts';
import type { PipelineDefinition } from '../template/model.ts';
import { didYouMean, listOf, show } from '../template/wording.ts';
import { choose } from './choices.ts';
import { allows, type Finding, type PendingCheck, warning } from './finding.ts';
import { type Graph, keysCovering, type StepNode } from './graph.ts';
import type { CheckModel } from './model.ts';
import { type Need, needsOf } from './needs.ts';
import { chainOf, holderIn, loopKeysOf } from './nesting.ts';
import { ProofSearch } from './proof-search.ts';
import { Prover } from './prover.ts';
import { type EventKeys, type Start, startsOf } from './starts.ts';
import type { Question } from './walk.ts';

/** Wording a finding compares its key with every other, so only the first findings are reported. */
const maxFindings = 200;

export function missingKeys(model: CheckModel, events: EventKeys): PendingCheck[] {
  const keys = new KeyChecks(model, events);
  const readers = model.nodes.filter((node) => !chainOf(node).some((each) => allows(each, 'missing-key')));
  return readers.flatMap((reader) =>
    needsOf(reader, model.definition).flatMap((need) => keys.check(reader, need) ?? []),
  );
}

/** A level is the reader or a block around it, with the siblings that write the key. */
interface Level {
  node: StepNode;
  writers: StepNode[];
}

/** A key is missing if the reader, and each block around it, can start while no sibling has written the key. */
class KeyChecks {
  readonly #model: CheckModel;
  readonly #starts: Start[];
  #found = 0;
  /** For each graph, these steps may write any key, and these may write `_stepErrors`. */
  readonly #unlisted: ReadonlyMap<Graph, { anyKey: StepSet; errors: StepSet }>;

  constructor(model: CheckModel, events: EventKeys) {
    this.#model = model;
    this.#starts = startsOf(model.root, model.definition, events);
    const setOf = ({ all }: Graph, test: (node: StepNode) => boolean): StepSet =>
      union(all.filter((node) => sharingState(node).some(test)).map(({ bit }) => bit));
    const isTolerant = ({ config }: StepNode): boolean => config.continueOnFail === true;
    this.#unlisted = new Map(
      model.graphs.map((graph) => [
        graph,
        { anyKey: setOf(graph, mayWriteAnything), errors: setOf(graph, isTolerant) },
      ]),
    );
  }

  check(reader: StepNode, need: Need): PendingCheck | undefined {
    const levels = chainOf(reader).map((node): Level => {
      const writers = need.source === 'trigger' ? [] : node.graph.writersOf(need.key);
      return { node, writers: writers.filter((writer) => writer !== node) };
    });
    if (need.source !== 'trigger' && this.#isSurelyThere(reader, need, levels)) return undefined;
    const lacking = this.#starts.filter((start) => !supplies(start, need, this.#model.definition));
    if (lacking.length === 0) return undefined;

    const opening = (trigger: StepNode): Choice[] | undefined => {
      const start = lacking.find(({ entry }) => entry === trigger);
      return start && (this.#starts.length > 1 ? [choose.trigger(trigger, start.text)] : []);
    };
    const parts = levels.toReversed().map(({ node, writers }): [Graph, Question | Choice[]] => {
      const { graph } = node;
      const target = node.handler ? undoneBy(node, this.#model) : node;
      if (!target) return [graph, writers.slice(0, 1).map(choose.stops)];
      const others = writers.filter((writer) => writer !== target && !writer.handler);
      const preventers = new Map(others.map((writer) => [writer, this.#provision(writer, need)]));
      return [graph, { target, slice: target.slice, preventers, opening: graph.block ? undefined : opening }];
    });
    return {
      questions: parts.flatMap(([graph, part]): PendingCheck['questions'] =>
        Array.isArray(part) ? [] : [[graph, part]],
      ),
      findingFrom: ({ paths }) => {
        const found = parts.map(([, part]) => (Array.isArray(part) ? part : paths.get(part)));
        if (!found.every((path) => path !== undefined) || ++this.#found > maxFindings) return undefined;
        // An `if` reads its keys whichever way it goes.
        const isOwnIf = ({ stepId }: Choice): boolean => need.expression?.field === 'if' && stepId === reader.id;
        return this.#finding(
          reader,
          need,
          levels,
          found.flat().filter((choice) => !isOwnIf(choice)),
        );
      },
    };
  }

  /** Says whether the key is there, or renders empty, for a reason that takes no search. */
  #isSurelyThere(reader: StepNode, need: Need, levels: readonly Level[]): boolean {
    const covering = keysCovering(need.key);
    const inside = need.expression?.field === 'until' ? reader.inner : undefined;
    const loops = chainOf(reader).slice(inside ? 0 : 1);
    if (loops.flatMap(loopKeysOf).some((key) => covering.includes(key))) return true;
    if (inside && (inside.writersOf(need.key).length > 0 || this.#unlisted.get(inside)?.anyKey)) return true;

    const isUnwritten = levels.every(({ writers }) => writers.length === 0);
    const isInHandler = levels.some(({ node }) => node.handler);
    return levels.some(({ node, writers }) => {
      const { anyKey = 0n, errors = 0n } = this.#unlisted.get(node.graph) ?? {};
      const earlier = node.handler ? node.bit - 1n : node.atStart;
      if (isUnwritten && (earlier & (anyKey | (covering.includes('_stepErrors') ? errors : 0n))) !== 0n) return true;
      return writers.some((writer) =>
        mayBeLeftEmptyBy(writer, need)
          ? isInHandler || includes(earlier, writer.bit)
          : writer.handler !== undefined && writer.handler === node.handler && writer.index < node.index,
      );
    });
  }

  /** Returns the test of whether a writer that has settled has provided the key. */
  #provision(writer: StepNode, need: Need): (record: StepRecord) => boolean {
    if (mayBeLeftEmptyBy(writer, need)) return () => true;
    const inside = sharingState(writer).filter((node) => writesItself(node, need));
    const isReliable =
      writesItself(writer, need) || !new Prover(new ProofSearch(this.#model), inside).completionWithout(writer);
    const standsIn = writer.config.extras.runWhen?.skippedOutput !== undefined && isOutputOf(writer, need);
    return ({ status, skippedAt }) => (status === 'completed' ? isReliable : standsIn && skippedAt !== undefined);
  }

  #finding(reader: StepNode, need: Need, levels: readonly Level[], path: Choice[]): Finding {
    const subject = need.expression ? `its ${need.expression.field}` : 'it';
    const last =
      this.#found === maxFindings ? ` This is the last of the ${maxFindings} missing keys that are listed.` : '';
    const message = `${subject} reads ${show(need.key)}, ${explain(this.#model, reader, need, levels)}${last}`;
    const { issue } = warning('missing-key', reader, message, path);
    return { issue, place: { stepId: reader.id, need, isBlock: reader.inner !== undefined } };
  }
}

/** Returns a step, and the steps inside it that write to the same state as it does. Those of an `each` do not. */
function sharingState(node: StepNode): StepNode[] {
  return node.inner && node.step.each === undefined ? [node, ...node.inner.all.flatMap(sharingState)] : [node];
}

/** Says whether a step may write any key. A plain function, or a body that is unknown here, declares no writes. */
function mayWriteAnything({ step, body }: StepNode): boolean {
  return hasBody(step) && !body?.declaresKeys;
}

/** Returns the sibling that has started whenever this handler runs, because it is or holds the step to undo. */
function undoneBy({ config: { undoes }, graph }: StepNode, model: CheckModel): StepNode | undefined {
  const holder = undoes === undefined ? undefined : holderIn(graph, model.outermost(undoes));
  return holder?.handler ? undefined : holder;
}

function supplies({ keys }: Start, { key, source, mayBeEmpty }: Need, { inputs }: PipelineDefinition): boolean {
  if (source === 'state') return false;
  const isOptionalInput = (name: string): boolean => inputs.some((input) => input.key === name);
  return !keys || keysCovering(key).some((name) => keys.has(name) || (mayBeEmpty && isOptionalInput(name)));
}

function isOutputOf({ config: { outputKey } }: StepNode, { key }: Need): boolean {
  return outputKey !== undefined && keysCovering(key).includes(outputKey);
}

function writesItself({ writes }: StepNode, { key }: Need): boolean {
  return keysCovering(key).some((name) => writes.includes(name));
}

function mayBeLeftEmptyBy(writer: StepNode, need: Need): boolean {
  return need.mayBeEmpty && sharingState(writer).some((node) => isOutputOf(node, need));
}

function explain(
  { definition: { inputs }, nodes }: CheckModel,
  reader: StepNode,
  need: Need,
  levels: readonly Level[],
): string {
  const { key, source } = need;
  const ids = (writers: StepNode[]): string => {
    const own = writers.flatMap(sharingState).filter((node) => writesItself(node, need));
    return listOf([...new Set(own.map(({ id }) => show(id)))], 'or');
  };
  const writers = levels.flatMap((level) => level.writers);
  const beside = levels.flatMap(({ node, writers: siblings }) =>
    siblings.filter(({ bit }) => (node.handler ? bit > node.bit : !includes(node.slice, bit))),
  );
  if (beside.length > 0) return `which is written by ${ids(writers)}, but it does not wait for ${ids(beside)}.`;
  if (writers.length > 0) return `which is missing when it starts without ${ids(writers)} having completed.`;
  const loop = nodes.find(({ step, inner }) => step.each !== undefined && inner?.writersOf(key).length);
  if (loop && source !== 'trigger' && !chainOf(reader).includes(loop)) {
    return `which stays in each item of ${show(loop.id)}. That block's outputKey gets a list of what its items wrote.`;
  }
  const [root = key] = key.split('.');
  if (inputs.some((input) => input.key === root)) {
    return source === 'state'
      ? 'which is an input, and so not in $state.'
      : 'an input that may be left out. Make it required, or give it a defaultValue.';
  }
  const hint = didYouMean(root, [
    ...levels.flatMap(({ node }) => [...node.graph.writtenKeys]),
    ...chainOf(reader).flatMap(loopKeysOf),
    ...inputs.map((input) => input.key),
  ]);
  const nobody = source === 'trigger' ? 'which no' : 'which no step before it writes and no';
  const isPlaceholder =
    source === 'any' && need.mayBeEmpty && !need.expression && !reader.config.inputKeys?.includes(key);
  const escaping = isPlaceholder ? ` If it is meant as text, write \\{{${key}}}.` : '';
  return `${nobody} input or trigger supplies.${hint || ' If the caller gives it, declare it under inputs.'}${escaping}`;
}
