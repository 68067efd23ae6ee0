import { isObject, type Json } from '../json.ts';
import { expressionLimits, type Limits, schemaLimits } from '../limits.ts';
import { schemaSizeLimit, sizeOfSchemasIn } from '../validation/schema-size.ts';
import { checkArtifacts } from './artifacts.ts';
import { checkConcurrencyKey } from './before-run.ts';
import { checkCheckoutChoices } from './checkout-choice.ts';
import { checkContinues } from './continues.ts';
import type { BodyDeclarations } from './declaration.ts';
import { compact, readFields, renameFields } from './fields.ts';
import { indexSteps, type StepsById } from './graph.ts';
import { checkHandlers } from './handlers.ts';
import { readInputs } from './input-list.ts';
import type { Issue } from './issue.ts';
import { warnOfLiteralPlaceholders } from './literal-placeholders.ts';
import { warnOfLooseMatches } from './loose-match.ts';
import { checkArtifactsReachWorker, checkRulesShareMachine } from './machine-checks.ts';
import type { PipelineDefinition, PipelineStep } from './model.ts';
import { readOn, startTypes, warnOfUnknownEvent } from './on.ts';
import { Report, refusal } from './report.ts';
import { readRules } from './rules.ts';
import { exportedNames, templateSchema } from './schema.ts';
import { checkFullForm, readSource } from './source.ts';
import type { ReadStep } from './step.ts';
import { checkReferences } from './step-references.ts';
import { handlersOf, readStepTree, stepsWithin } from './step-tree.ts';
import { checkScopes, checkWidths } from './structure.ts';
import { describe, show } from './wording.ts';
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
  /** This says where each part of the template is in its text. `steps` has handlers and the steps of blocks too. */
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
  const fields = readFields(templateSchema, template, [], report, [
    'on',
    'inputs',
    'rules',
    'steps',
    'onFailure',
    'finally',
  ]);
  const root = readStepTree(template, options, report);
  const steps = stepsWithin(root);
  const byId = indexSteps(steps, report);
  const id = fields.id ?? '';
  const definition = compact<PipelineDefinition>({
    id,
    name: fields.name || id,
    description: fields.description,
    isEnabled: fields.isEnabled,
    maxParallelRuns: fields.maxParallelRuns,
    concurrency: fields.concurrency,
    retentionDays: fields.retentionDays,
    maxCostCents: fields.maxCostCents,
    cwd: fields.cwd,
    mode: fields.mode ?? 'review',
    sandbox: fields.sandbox,
    runsOn: fields.runsOn,
    env: fields.env,
    defaults: fields.defaults,
    secrets: [...new Set(fields.secrets)],
    on: readOn(template, knownEvents, report),
    inputs: readInputs(template, report),
    rules: readRules(template, byId, report),
    steps: root.steps.map(({ step }) => step),
    ...handlersOf(root),
  });
  const written = { template, steps: byId };

  checkHandlers(root, byId, report);
  const isSound = checkScopes(root, byId, limits, report) && byId.size === steps.length;
  if (isSound) checkWidths(definition, written, limits, report);
  if (isSound) checkCheckoutChoices(definition, byId, options.bodies, report);
  if (isSound) checkArtifacts(definition, byId, report);
  if (isSound) checkArtifactsReachWorker(definition, byId, options.bodies, report);
  if (isSound) checkRulesShareMachine(definition, byId, report);
  checkReferences(template, steps, byId, report);
  checkContinues(definition, byId, report);
  warnOfLooseMatches(definition, byId, report);
  warnOfEventTypes(steps, knownEvents, report);
  warnOfLiteralPlaceholders(steps, definition, report);

  checkConcurrencyKey(template, report);
  checkFullForm(definition, limits, report);
  const issues = withoutAllowed(
    report.issues,
    steps.map(({ step }) => step),
  );
  if (issues.some(({ severity }) => severity === 'error')) throw refusal(issues);
  return { definition, warnings: issues, written };
}

/** Reads the template's top level, gives its fields our names, and fills in the id that it is saved under. */
function readTemplate(source: string | object, { id, limits }: LoadOptions, report: Report): Written {
  const given = readSource(source, limits, report);
  if (!isObject(given.value)) {
    report.stop('schema', `A template must be an object with an id and steps, not ${describe(given.value)}.`, given);
  }
  if (sizeOfSchemasIn(given.value) > schemaLimits.size) {
    report.stop('limit', `Together, the template's schemas are over ${schemaSizeLimit}`);
  }
  if (lengthOfExpressionsIn(given.value) > expressionLimits.templateCharacters) {
    report.stop(
      'limit',
      `Together, the template's expressions are over the limit of ${expressionLimits.templateCharacters} characters`,
    );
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

/** Adds up the texts under `if` and `until`, wherever they stand. A step's extras hold no expressions. */
function lengthOfExpressionsIn(value: Json | undefined, isExpression = false): number {
  if (typeof value === 'string') return isExpression ? value.length : 0;
  if (Array.isArray(value))
    return value.reduce<number>((sum, item) => sum + lengthOfExpressionsIn(item, isExpression), 0);
  const members = isObject(value) ? Object.entries(value).filter(([key]) => key !== 'extras') : [];
  return members.reduce(
    (sum, [key, member]) => sum + lengthOfExpressionsIn(member, key === 'if' || key === 'until'),
    0,
  );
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
