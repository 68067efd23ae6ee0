import { type StepSet, union } from '../chart/order.ts';
import { asText } from '../json.ts';
import { type PipelineStep, sourcesOf } from './model.ts';
import type { Report } from './report.ts';
import type { ReadStep } from './step.ts';
import { listOf, show } from './wording.ts';
import { at } from './written.ts';

/** A step with a condition runs only if `subject`, which is a router's choice or a key, has one of these values. */
interface Condition {
  subject: string;
  values: (string | null)[];
}

interface Node {
  read: ReadStep;
  self: StepSet;
  sources: Node[];
  /** This set holds the step itself and the steps that wait for it. */
  below: StepSet;
  /** This set holds the step itself and the steps that are skipped whenever it is. */
  dependents: StepSet;
  above: StepSet;
  /** These steps have conditions that contradict this step's, so they never run with it. */
  excluded: StepSet;
  /** These steps share a trigger with this step. */
  sameEntry: StepSet;
}

/** Warns once for each key that parallel steps can overwrite. `sorted` has each step after its sources. */
export function warnOfWriteRaces(steps: readonly ReadStep[], sorted: readonly ReadStep[], report: Report): void {
  const nodes = relate(sorted);
  const writersOf = new Map<string, Map<Node, { overwrites: boolean }>>();
  for (const node of steps.flatMap(({ step }) => nodes.get(step.id) ?? [])) {
    const { step, outputKey, writes } = node.read;
    if (step.config.extras?.allow?.includes('write-race')) continue;
    for (const key of outputKey === undefined ? writes : [...writes, outputKey]) {
      const overwrites = key !== outputKey || (step.config.reducer ?? 'override') === 'override';
      writersOf.set(key, (writersOf.get(key) ?? new Map()).set(node, { overwrites }));
    }
  }
  for (const [key, writers] of writersOf) {
    const all = union([...writers.keys()].map(({ self }) => self));
    const overwriting = union([...writers].map(([{ self }, { overwrites }]) => (overwrites ? self : 0n)));
    const racing = [...writers].flatMap(([node, { overwrites }]) => {
      const beside = node.sameEntry & ~(node.above | node.below | node.excluded);
      return beside & (overwrites ? all : overwriting) ? [{ ...node.read, overwrites }] : [];
    });
    const blamed = racing.findLast(({ overwrites }) => overwrites);
    if (!blamed || racing.length < 2) continue;
    const ids = racing.map(({ step }) => show(step.id));
    const message =
      `${listOf(ids, 'and')} can run at the same time and write ${show(key)}, so the last to finish wins. ` +
      'Give them a reducer, or keys of their own.';
    report.aboutStep(blamed.step.id).warn('write-race', message, at(blamed.config, 'outputKey'));
  }
}

function relate(sorted: readonly ReadStep[]): Map<string, Node> {
  const byId = new Map<string, Node>();
  for (const [index, read] of sorted.entries()) {
    const self = 1n << BigInt(index);
    const sources = sourcesOf(read.step).flatMap((id) => byId.get(id) ?? []);
    byId.set(read.step.id, {
      read,
      self,
      sources,
      below: self,
      dependents: self,
      above: 0n,
      excluded: 0n,
      sameEntry: 0n,
    });
  }
  const nodes = [...byId.values()];
  // A join runs even when its sources were skipped, so no condition passes through it.
  const isJoin = ({ read }: Node): boolean => read.step.kind === 'join';
  for (const node of nodes.toReversed()) {
    for (const source of node.sources) {
      source.below |= node.below;
      if (!isJoin(node)) source.dependents |= node.dependents;
    }
  }
  const contradicting = contradictions(nodes);
  const roots = nodes.filter(({ sources }) => sources.length === 0);
  const fromAnyEntry = union(roots.map(({ read, below }) => (read.step.kind === 'trigger' ? 0n : below)));
  for (const root of roots) root.sameEntry = root.read.step.kind === 'trigger' ? root.below | fromAnyEntry : ~0n;
  for (const node of nodes) {
    node.excluded = union(conditionsOf(node.read.step).map(contradicting));
    for (const source of node.sources) {
      node.above |= source.above | source.self;
      node.sameEntry |= source.sameEntry;
      if (!isJoin(node)) node.excluded |= source.excluded;
    }
  }
  return byId;
}

/** Returns a function that gives, for a condition, the steps that run only when the condition does not hold. */
function contradictions(nodes: readonly Node[]): (condition: Condition) => StepSet {
  const subjects = new Map<string, { all: StepSet; byValue: Map<string | null, StepSet> }>();
  for (const node of nodes) {
    for (const { subject, values } of conditionsOf(node.read.step)) {
      const steps = subjects.get(subject) ?? { all: 0n, byValue: new Map<string | null, StepSet>() };
      steps.all |= node.dependents;
      for (const value of values) steps.byValue.set(value, (steps.byValue.get(value) ?? 0n) | node.dependents);
      subjects.set(subject, steps);
    }
  }
  return ({ subject, values }) => {
    const steps = subjects.get(subject);
    return steps ? steps.all & ~union(values.map((value) => steps.byValue.get(value) ?? 0n)) : 0n;
  };
}

function conditionsOf({ triggers, config }: PipelineStep): Condition[] {
  const routes = triggers.flatMap(({ sourceStepIds, routeKey }): Condition[] =>
    routeKey === undefined ? [] : [{ subject: `route of ${sourceStepIds[0]}`, values: [routeKey] }],
  );
  const runWhen = config.extras?.runWhen;
  if (!runWhen) return routes;
  const values = runWhen.in.map((value) => (value === null ? null : asText(value)));
  return [...routes, { subject: `value of ${runWhen.key}`, values }];
}
