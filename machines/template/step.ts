import type { Limits } from '../limits.ts';
import { askBodyKey, routesOfAsk } from './ask.ts';
import { checkBodyConfig, extrasOf, gatherConfig, readConfig, warnOfUnknownExtras } from './config.ts';
import { type BodyDeclarations, keysOf } from './declaration.ts';
import { compact, expectObject, parseWritten, readFields, readList, renameFields } from './fields.ts';
import { checkGateFields } from './gate-fields.ts';
import { readEach, readRepeat } from './loop.ts';
import type { JsonSchema, PipelineNodeConfig, PipelineStep, StepConfig, StepKind, StepTrigger } from './model.ts';
import type { Report } from './report.ts';
import { configSchema, edgeSchema, exportedNames, stepSchema } from './schema.ts';
import { checkStepFields, impliedBodies } from './step-fields.ts';
import { didYouMean, show } from './wording.ts';
import { at, atKey, isGiven, itemsOf, membersOf, objectOf, type Written } from './written.ts';

/** A mention is a step id together with the place where the template names it. */
export interface Mention {
  id: string;
  place: Written;
}

export interface ReadEdge {
  sources: Mention[];
  routeKey?: string;
  routePlace: Written;
}

/** This holds a step in the full form, and what the checks across steps need to know about it. */
export interface ReadStep {
  step: PipelineStep;
  written: Written;
  config: Written;
  edges: ReadEdge[];
  /** These are all the steps that its edges and its `waitForStepIds` name. */
  mentions: Mention[];
  /**
   * This is false if the written kind was invalid. The kind is then a guess, and no further error should rely on it.
   */
  isKindKnown: boolean;
  /** These are the routes that the step's body can choose, if the body declares them. */
  routes?: readonly string[];
  outputKey?: string;
  outputSchema?: JsonSchema;
  /** The step's body writes these keys, besides `outputKey`. */
  writes: readonly string[];
  /** The texts in which its body fills in placeholders. */
  renderedTexts: readonly string[];
  /** If the step is a block, these are the steps and handlers inside it. */
  inner?: ReadScope;
}

export type ReadScope = Record<'steps' | 'onFailure' | 'finally', ReadStep[]>;

const readLater = [
  'triggers',
  'config',
  'steps',
  'each',
  'repeat',
  'onFailure',
  'finally',
  ...configSchema.keyof().options,
] as const;

/**
 * Reads a step in either form, and expands it to the full form. A step without a valid id is checked, and then left
 * out. The caller reads the steps and handlers inside it.
 */
export function readStep(
  given: Written,
  [list, index]: [list: keyof ReadScope, index: number],
  { bodies, limits, isPlaced }: { bodies: BodyDeclarations; limits: Limits; isPlaced?: boolean },
  templateReport: Report,
): ReadStep | undefined {
  if (!expectObject(given, [list, index], templateReport)) return undefined;
  const id = parseWritten(at(given, 'id'), (value) => stepSchema.shape.id.safeParse(value)).result.data;
  const report =
    id === undefined
      ? templateReport.about(`${list === 'steps' ? 'Step' : 'Handler'} ${index + 1}`)
      : templateReport.aboutStep(id);
  const written = renameFields(given, exportedNames.step, report);
  const fields = readFields(stepSchema, written, [], report, readLater);
  const gathered = gatherConfig(written, report);

  const hasSteps = isGiven(at(written, 'steps'));
  const hasBody = fields.kind !== 'trigger' && fields.kind !== 'terminal' && !hasSteps;
  const bodyKey = fields.bodyKey || (hasBody ? defaultBodyKey(gathered) : undefined);
  const isAsk = hasBody && bodyKey === askBodyKey;
  const config = isAsk || (hasBody && bodyKey === impliedBodies.checkout) ? withOutputKey(gathered, id) : gathered;
  const common = readConfig(config, fields.kind === 'trigger', report);
  const kind = fields.kind ?? defaultKind(bodyKey, common);
  const isKindKnown = fields.kind !== undefined || !isGiven(at(written, 'kind'));
  const body = hasBody && bodyKey !== undefined ? bodies.get(bodyKey) : undefined;
  // A worker may have a body that this process lacks.
  const mayBeOnWorker = bodyKey !== undefined && (isPlaced || common.runsOn !== undefined);
  if (hasBody && isKindKnown && !body && !mayBeOnWorker) reportMissingBody(bodyKey, written, bodies, report);

  const { stored, parsed }: { stored: PipelineNodeConfig; parsed?: StepConfig } = body
    ? checkBodyConfig({ id: id ?? '', config: common }, config, body, report)
    : { stored: common };
  const bodilessExtras = kind === 'trigger' ? ['eventType'] : [];
  if (!hasSteps) warnOfUnknownExtras(config, hasBody ? body && extrasOf(body) : bodilessExtras, report);

  const shortEdge = edgeOf(fields.after, at(written, 'after'), fields.route, at(written, 'route'), report);
  const edges = [...readEdges(written, report), ...shortEdge];
  const sources = edges.flatMap((edge) => edge.sources);
  const awaited = mentionsOf(fields.waitForStepIds, at(written, 'waitForStepIds'));
  // Control Center keeps the list when a step stops being a join, and ignores it.
  if (kind !== 'join' && awaited.length > 0 && isKindKnown && isGiven(at(given, 'waitForStepIds'))) {
    const message = `only a join has waitForStepIds, and this is a ${kind} step. Add "kind: join", or use after.`;
    report.error('schema', message, atKey(at(written, 'waitForStepIds')));
  }
  if (id === undefined) return undefined;

  const waitForStepIds = kind === 'join' ? idsOf(awaited.length > 0 ? awaited : sources) : undefined;
  const { as, concurrency, onItemFailure, x, y } = fields;
  const each = readEach(written, limits, report);
  const loop = { each, as, concurrency, onItemFailure, repeat: readRepeat(written, limits, report) };
  const step = compact({
    id,
    kind,
    bodyKey,
    triggers: triggersOf(edges),
    waitForStepIds,
    config: stored,
    ...loop,
    x,
    y,
  });
  checkStepFields(step, written, config, report);
  checkGateFields(step, config, report);
  return {
    step,
    written,
    config,
    edges,
    mentions: kind === 'join' || !isKindKnown ? [...sources, ...awaited] : sources,
    isKindKnown,
    routes: isAsk ? routesOfAsk(common) : parsed && body?.routes && keysOf(body.routes, parsed, id),
    outputKey: hasBody || hasSteps ? (stored.outputKey ?? body?.outputKey) : undefined,
    outputSchema: stored.outputSchema ?? body?.outputSchema,
    writes: parsed && each === undefined ? keysOf(body?.writes, parsed, id) : [],
    renderedTexts: parsed ? keysOf(body?.renders, parsed, id) : [],
  };
}

export function triggersOf(edges: readonly ReadEdge[]): StepTrigger[] {
  return edges.map(({ sources, routeKey }) => compact({ sourceStepIds: idsOf(sources), routeKey }));
}

/** Returns the trigger step that is added to a template which has none. */
export function addedTrigger(takenIds: ReadonlySet<unknown>): PipelineStep {
  let id = 'trigger';
  for (let number = 2; takenIds.has(id); number++) id = `trigger_${number}`;
  return { id, kind: 'trigger', bodyKey: 'pipeline.trigger', triggers: [], config: {} };
}

/** Wraps a step that the author did not write, and gives it the position of `place`. */
export function impliedStep(step: PipelineStep, place: Written): ReadStep {
  const written = objectOf([], place);
  return { step, written, config: written, edges: [], mentions: [], isKindKnown: true, writes: [], renderedTexts: [] };
}

function defaultBodyKey(config: Written): string | undefined {
  return Object.entries(impliedBodies).find(([field]) => isGiven(at(config, field)))?.[1];
}

/** Gives a config this `outputKey`, unless it has one. */
function withOutputKey(config: Written, key: string | undefined): Written {
  return objectOf([['outputKey', { value: key, position: config.position }], ...membersOf(config)], config);
}

function defaultKind(bodyKey: string | undefined, config: PipelineNodeConfig): StepKind {
  if (bodyKey === askBodyKey && routesOfAsk(config).length > 0) return 'router';
  if (bodyKey === 'pipeline.condition') return 'router';
  return bodyKey === 'flow.forEach' ? 'forEach' : 'listen';
}

function reportMissingBody(bodyKey: string | undefined, step: Written, bodies: BodyDeclarations, report: Report): void {
  const written = at(step, 'bodyKey');
  if (bodyKey !== undefined) {
    const message = `no body is called ${show(bodyKey)}, so the step will be skipped.`;
    report.warn('unknown-body', message + didYouMean(bodyKey, bodies.keys()), written);
  } else if (!isGiven(written) || written.value === '') {
    const advice = at(step, 'kind').value === 'join' ? ' A join that only waits can use "pipeline.trigger".' : '';
    report.error('schema', `it needs run, ask, checkout, prompt, script, steps or a bodyKey.${advice}`, step);
  }
}

function readEdges(step: Written, report: Report): ReadEdge[] {
  return readList(step, 'triggers', report).flatMap((item, index) => {
    const edge = renameFields(item, exportedNames.edge, report);
    const { sourceStepIds, routeKey } = readFields(edgeSchema, edge, ['triggers', index], report);
    return sourceStepIds
      ? edgeOf(sourceStepIds, at(edge, 'sourceStepIds'), routeKey, at(edge, 'routeKey'), report)
      : [];
  });
}

/** Returns a list with one edge, or an empty list if there is no source. */
function edgeOf(
  ids: string | string[] | undefined,
  idsPlace: Written,
  route: string | number | boolean | undefined,
  routePlace: Written,
  report: Report,
): ReadEdge[] {
  const sources = mentionsOf(ids, idsPlace);
  const routeKey = route === undefined ? undefined : String(route);
  if (sources.length > 0) return [{ sources, routeKey, routePlace }];
  if (routeKey !== undefined && (ids !== undefined || !isGiven(idsPlace))) {
    report.error(
      'bad-route',
      `the route ${show(routeKey)} has no source. Name the router that chooses it.`,
      routePlace,
    );
  }
  return [];
}

function mentionsOf(ids: string | string[] | undefined, written: Written): Mention[] {
  const places = itemsOf(written);
  return [ids ?? []].flat().map((id, index) => ({ id, place: places[index] ?? written }));
}

function idsOf(mentions: readonly Mention[]): string[] {
  return [...new Set(mentions.map(({ id }) => id))];
}
