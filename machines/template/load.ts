import { widthOf } from '../chart/layout.ts';
import { isObject } from '../json.ts';
import { type Limits, overLimit } from '../limits.ts';
import type { BodyDeclarations } from './declaration.ts';
import { compact, readFields, readList, renameFields } from './fields.ts';
import { checkEdges, checkTriggerSteps, indexSteps, type StepsById, sortSteps } from './graph.ts';
import { readInputs } from './input-list.ts';
import type { Issue } from './issue.ts';
import { warnOfLiteralPlaceholders } from './literal-placeholders.ts';
import type { PipelineDefinition, PipelineStep } from './model.ts';
import { readOn, startTypes, warnOfUnknownEvent } from './on.ts';
import { Report, refusal } from './report.ts';
import { readRules } from './rules.ts';
import { exportedNames, templateSchema } from './schema.ts';
import { checkFullForm, readSource } from './source.ts';
import { addedTrigger, impliedStep, type ReadStep, readStep } from './step.ts';
import { describe, show } from './wording.ts';
import { warnOfWriteRaces } from './write-race.ts';
import { at, isGiven, membersOf, objectOf, type Written } from './written.ts';

export interface LoadOptions {
  bodies: BodyDeclarations;
  limits: Limits;
  /** The template is being saved under this id, so it must have the same id or none. */
  id?: string;
  /** An event name that looks like a misspelling of one of these gets a warning. */
  knownEvents?: readonly string[];
}

export interface LoadedTemplate {
  definition: PipelineDefinition;
  warnings: Issue[];
  /** This says where each part of the template is in its text. */
  written: { template: Written; steps: StepsById };
}

/**
 * Reads a template in the full form, the short form or as a Control Center export, and gives it in the full form.
 * Throws `invalid-template` with every problem that it has.
 *
 * @example loadTemplate('{ id: ci, steps: [{ id: test, script: npm test }] }', { bodies, limits })
 */
export function loadTemplate(source: string | object, options: LoadOptions): LoadedTemplate {
  const { limits, knownEvents = [] } = options;
  const report = new Report();
  const template = readTemplate(source, options, report);
  const fields = readFields(templateSchema, template, [], report, ['on', 'inputs', 'rules', 'steps']);
  const steps = readSteps(template, options, report);
  const byId = indexSteps(steps, report);
  const id = fields.id ?? '';
  const definition = compact<PipelineDefinition>({
    id,
    name: fields.name || id,
    description: fields.description,
    isEnabled: fields.isEnabled,
    maxParallelRuns: fields.maxParallelRuns,
    maxCostCents: fields.maxCostCents,
    cwd: fields.cwd,
    mode: fields.mode ?? 'review',
    secrets: [...new Set(fields.secrets)],
    on: readOn(template, knownEvents, report),
    inputs: readInputs(template, report),
    rules: readRules(template, byId, report),
    steps: steps.map(({ step }) => step),
  });

  const countBeforeGraph = report.count;
  checkEdges(steps, byId, report);
  checkTriggerSteps(steps, report);
  const sorted = sortSteps(byId, report);
  if (report.count === countBeforeGraph && byId.size === steps.length) {
    warnOfWriteRaces(steps, sorted, report);
    const width = widthOf(definition);
    if (width > limits.parallelBranches) {
      const message = overLimit(`The number of parallel branches, ${width},`, 'parallelBranches', limits);
      report.error('limit', message, at(template, 'steps'));
    }
  }
  warnOfEventTypes(steps, knownEvents, report);
  warnOfLiteralPlaceholders(steps, definition, report);

  checkFullForm(definition, limits, report);
  const issues = withoutAllowed(report.issues, definition.steps);
  if (issues.some(({ severity }) => severity === 'error')) throw refusal(issues);
  return { definition, warnings: issues, written: { template, steps: byId } };
}

/** Reads the template's top level, gives its fields our names, and fills in the id that it is saved under. */
function readTemplate(source: string | object, { id, limits }: LoadOptions, report: Report): Written {
  const given = readSource(source, limits, report);
  if (!isObject(given.value)) {
    report.stop('schema', `A template must be an object with an id and steps, not ${describe(given.value)}.`, given);
  }
  const template = renameFields(given, exportedNames.template, report);
  if (id === undefined) return template;
  const written = at(template, 'id');
  if (!isGiven(written)) return objectOf([...membersOf(template), ['id', { ...written, value: id }]], template);
  if (written.value !== id && written.otherReading !== id) {
    report.error('schema', `id must be ${show(id)}, which it is saved under, not ${show(written.value)}.`, written);
  }
  return template;
}

function readSteps(template: Written, { bodies, limits }: LoadOptions, report: Report): ReadStep[] {
  const list = at(template, 'steps');
  const items = readList(template, 'steps', report);
  if (!isGiven(list) || (Array.isArray(list.value) && items.length === 0)) {
    report.error('schema', 'steps is required, and must be a list of at least one step.', list);
  }
  // The trigger step that loading adds does not count towards the limit, even when the full form is loaded again.
  const [first, ...others] = items;
  const asAdded = addedTrigger(new Set(others.map((item) => at(item, 'id').value)));
  const count = JSON.stringify(first?.value) === JSON.stringify(asAdded) ? others.length : items.length;
  if (count > limits.steps) report.stop('limit', overLimit(`The number of steps, ${count},`, 'steps', limits), list);

  const steps = items.flatMap((item, index) => readStep(item, index, bodies, report) ?? []);
  if (steps.some(({ step }) => step.kind === 'trigger')) return steps;
  return [impliedStep(addedTrigger(new Set(steps.map(({ step }) => step.id))), list), ...steps];
}

function warnOfEventTypes(steps: readonly ReadStep[], knownEvents: readonly string[], report: Report): void {
  for (const { step, config } of steps) {
    const eventType = step.config.extras?.eventType;
    if (typeof eventType !== 'string') continue;
    const known = step.kind === 'trigger' ? [...knownEvents, ...startTypes] : knownEvents;
    warnOfUnknownEvent(eventType, at(config, 'extras', 'eventType'), known, report.aboutStep(step.id));
  }
}

/**
 * Drops the warnings that `extras.allow` silences. A trigger step's list also silences warnings about the whole
 * template.
 */
function withoutAllowed(issues: readonly Issue[], steps: readonly PipelineStep[]): Issue[] {
  const allowedBy = ({ config }: PipelineStep): string[] => config.extras?.allow ?? [];
  const allowed = new Map<string | undefined, string[]>(steps.map((step) => [step.id, allowedBy(step)]));
  allowed.set(undefined, steps.filter(({ kind }) => kind === 'trigger').flatMap(allowedBy));
  return issues.filter(({ severity, code, stepId }) => severity === 'error' || !allowed.get(stepId)?.includes(code));
}
