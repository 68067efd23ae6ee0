import { z } from 'zod';
import { asText, isObject, type Json, own } from '../../machines/json.ts';
import type { ConfigProblem } from '../../machines/template/declaration.ts';
import { defineBody } from '../../runtime/contract/body.ts';
import type { BodyContext } from '../../runtime/contract/body-context.ts';
import { StepResult } from '../../runtime/contract/step-result.ts';
import { scalar } from '../config-fields.ts';
import {
  comparisonSchema,
  evaluatePredicate,
  operator,
  type Predicate,
  predicateSchema,
  readsFiles,
} from './predicate.ts';

const routeName = scalar.refine((name) => name !== '', { error: 'a route cannot be empty text' });

const fields = z.object({
  predicate: predicateSchema.nullish().describe('Routes "true" or "false".'),
  switchKey: z.string().min(1).nullish().describe('The key whose value is searched for the cases.'),
  cases: z.array(routeName).nullish().describe('Routes, tried in order as case-insensitive substrings of the value.'),
  exact: z.boolean().nullish().describe('With true, a case must be the whole value, apart from case and outer spaces.'),
  default: routeName.nullish().describe('The route when no case matches.'),
  left: scalar.nullish().describe('With op and right, a comparison that routes "true" or "false".'),
  op: operator.nullish().describe('How left and right are compared.'),
  right: scalar.nullish().describe('What left is compared with.'),
});
type Extras = z.infer<typeof fields>;

const extrasSchema = fields.superRefine((extras, check) => {
  const refuse = (message: string, path: PropertyKey[] = []): void => check.addIssue({ code: 'custom', message, path });
  if (extras.predicate) return;
  if (extras.switchKey) {
    if (routesOf(extras).length === 0) refuse('a switch needs at least one case', ['cases']);
  } else if ((extras.left ?? undefined) === undefined || !extras.op) {
    refuse('a condition needs a predicate, or switchKey and cases, or left and op');
  } else {
    const issues = comparisonSchema.safeParse(predicateOf(extras)).error?.issues ?? [];
    for (const { message, path } of issues) refuse(message, path);
  }
});

export const condition = defineBody({
  description: 'Chooses a route by a predicate, or by the first case that a value contains.',
  config: z.object({ extras: extrasSchema }),
  // Only a switch without a default needs its key. Any other condition may be asking whether a key is absent.
  reads: ({ extras }) => (isSwitch(extras) && defaultRouteOf(extras) === undefined ? [extras.switchKey] : []),
  writes: (_config, stepId) => [`${stepId}_route`],
  routes: ({ extras }) => routesOf(extras),
  lint: ({ extras }) => (isSwitch(extras) ? shadowedCases(extras) : []),
  supportsDryRun: true,
  staysOnNode: ({ extras }) => !readsFiles(predicateOf(extras)),
  async run(ctx) {
    const { extras } = ctx.config;
    const choose = (route: string): StepResult =>
      StepResult.route(route, { mutatedState: { [`${ctx.stepId}_route`]: route } });
    if (!isSwitch(extras)) return choose(String(await evaluateForRun(predicateOf(extras), ctx)));

    const value = ctx.read(extras.switchKey);
    const text = searchedText(value);
    const cases = casesOf(extras);
    const route = cases.find((name) => matchesCase(text, name, extras)) ?? defaultRouteOf(extras);
    if (route !== undefined) return choose(route);
    if (ctx.dryRun && cases[0] !== undefined) return choose(cases[0]);
    const found = value === undefined ? 'has no value, so it matches' : 'matches';
    return StepResult.failed(
      `"${extras.switchKey}" ${found} none of the cases (${cases.join(', ')}), and there is no default`,
    );
  },
});

function isSwitch(extras: Extras): extras is Extras & { switchKey: string } {
  return !extras.predicate && Boolean(extras.switchKey);
}

function predicateOf({ predicate, left, op, right }: Extras): Predicate {
  return predicate ?? { type: 'comparison', left: left ?? '', op: op ?? 'exists', right };
}

function casesOf(extras: Extras): string[] {
  return (extras.cases ?? []).map(asText);
}

function defaultRouteOf(extras: Extras): string | undefined {
  return asText(extras.default) || undefined;
}

function routesOf(extras: Extras): string[] {
  if (!isSwitch(extras)) return ['true', 'false'];
  const defaultRoute = defaultRouteOf(extras);
  return [...new Set([...casesOf(extras), ...(defaultRoute === undefined ? [] : [defaultRoute])])];
}

function evaluateForRun(predicate: Predicate, ctx: BodyContext): Promise<boolean> {
  return evaluatePredicate(predicate, {
    read: (placeholder) => ctx.resolve(placeholder, { lenient: true }),
    workDir: ctx.workDir,
    signal: ctx.signal,
  });
}

/**
 * Returns the text to search for the cases. A gate's reason is left out, or a rejection that says "not approved" would
 * match `approved`.
 */
function searchedText(value: Json | undefined): string {
  const decision = isObject(value) ? own(value, 'decision') : undefined;
  return asText(decision === undefined ? value : decision);
}

function matchesCase(text: string, name: string, { exact }: Extras): boolean {
  const [value, wanted] = [text.toLowerCase(), name.toLowerCase()];
  return exact ? value.trim() === wanted.trim() : value.includes(wanted);
}

function shadowedCases(extras: Extras): ConfigProblem[] {
  const cases = casesOf(extras);
  const lowered = cases.map((name) => name.toLowerCase());
  return lowered.flatMap((name, index): ConfigProblem[] => {
    const first = lowered.findIndex((earlier) => matchesCase(name, earlier, extras));
    if (first === index) return [];
    const remedy = lowered[first] === name ? 'Remove one of them' : 'Put the longer one first';
    const message = `The case "${cases[index]}" is never chosen, as it contains the earlier case "${cases[first]}". ${remedy}`;
    return [{ severity: 'warning', code: 'shadowed-case', message, path: ['extras', 'cases', index] }];
  });
}
