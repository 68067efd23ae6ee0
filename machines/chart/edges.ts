import type { StepTrigger } from '../template/model.ts';
import type { IndexedStep, StepTable } from './chart-step.ts';
import { hasPassed, isBehind, type RunContext, recordOf, type StepRecord } from './context.ts';

interface LiveEdge {
  sources: StepRecord[];
  /** The edge's router has settled without choosing the edge's route. */
  bypassed: boolean;
}

/**
 * Returns a step's edges with the current records of their sources. Sources that only another trigger leads to are left
 * out.
 */
function liveEdges(table: StepTable, context: RunContext, step: IndexedStep): LiveEdge[] {
  const liveEdge = ({ sourceStepIds, routeKey }: StepTrigger): LiveEdge => {
    const all = sourceStepIds.map((id) => recordOf(context, table.get(id)));
    const router = routeKey === undefined || all[0]?.ignored ? undefined : all[0];
    const bypassed = router !== undefined && isBehind(router) && router.route !== routeKey;
    return { sources: all.filter(({ ignored }) => !ignored), bypassed };
  };
  return step.edges.map(liveEdge).filter(({ sources }) => sources.length > 0);
}

const allSettled = ({ sources }: LiveEdge): boolean => sources.every(isBehind);
const isDead = (edge: LiveEdge): boolean =>
  edge.bypassed || edge.sources.some(({ status, waived, heldFor }) => status === 'skipped' && !waived && !heldFor);
const endsRun = (edge: LiveEdge): boolean => allSettled(edge) && edge.sources.some(hasPassed) && !edge.bypassed;

/** Says whether a step that waits for sources in other lanes can now be started or skipped. */
export function isDecided(table: StepTable, context: RunContext, step: IndexedStep): boolean {
  const edges = liveEdges(table, context, step);
  if (edges.every(allSettled)) return true;
  if (step.kind === 'join') return false;
  return edges.some(step.kind === 'terminal' ? endsRun : isDead);
}

/** Says whether a step that the chart has reached must be skipped because of its edges. */
export function isCutOff(table: StepTable, context: RunContext, step: IndexedStep): boolean {
  if (step.kind === 'join') return false;
  const edges = liveEdges(table, context, step);
  return step.kind === 'terminal' ? edges.length > 0 && !edges.some(endsRun) : edges.some(isDead);
}

/**
 * Summarizes what a pending step's settled sources imply for it. Two runs with the same summary decide the step in the
 * same way. `x` means cut off. A terminal gets a character for each edge, where `+` means that a source has passed and
 * `?` means undecided.
 */
export function edgeSummaryOf(table: StepTable, context: RunContext, step: IndexedStep): string {
  if (step.kind !== 'terminal') return isCutOff(table, context, step) ? 'x' : '';
  const summaryOfEdge = ({ sources, bypassed }: LiveEdge): string =>
    !bypassed && sources.some(hasPassed) ? '+' : bypassed || sources.every(isBehind) ? 'x' : '?';
  return liveEdges(table, context, step).map(summaryOfEdge).join('');
}

/** Returns the routes that the edges out of a router name. */
export function routesDrawnFrom(table: StepTable, router: string): string[] {
  const edges = table.all.flatMap((step) => step.edges).filter(({ sourceStepIds }) => sourceStepIds[0] === router);
  return [...new Set(edges.flatMap(({ routeKey }) => routeKey ?? []))];
}

/** Returns the steps that a run can reach if it enters at this trigger. */
export function reachableFrom(table: StepTable, entry: string): Set<string> {
  return downstreamOf(table, entry, [entry]);
}

/** Returns these steps and every step that follows them, in a run that enters at `entry`. */
export function downstreamOf(table: StepTable, entry: string, ids: readonly string[]): Set<string> {
  const successors = new Map<string, string[]>(table.all.map(({ id }) => [id, []]));
  for (const { id, kind, edges } of table.all) {
    const sources = edges.flatMap((edge) => edge.sourceStepIds);
    if (sources.length === 0 && kind !== 'trigger') sources.push(entry);
    for (const source of sources) successors.get(source)?.push(id);
  }
  const reached = new Set(ids);
  for (const id of reached) for (const next of successors.get(id) ?? []) reached.add(next);
  return reached;
}
