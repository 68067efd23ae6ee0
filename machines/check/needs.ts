// This file lists the keys that a step reads.
import { hasBody } from '../chart/chart-step.ts';
import { analyzeExpression } from '../expression/expression.ts';
import { stringsIn } from '../json.ts';
import { type Placeholder, placeholdersIn } from '../placeholders.ts';
import { shownArtifactsOf } from '../template/approval.ts';
import type { PipelineDefinition } from '../template/model.ts';
import { keysCovering, type StepNode } from './graph.ts';
import { chainOf } from './nesting.ts';

export interface Need extends Pick<Placeholder, 'key' | 'source'> {
  /**
   * The key is read like a placeholder, so it renders empty if it is an output or an optional input that was not given.
   */
  mayBeEmpty: boolean;
  /** This expression reads the key. */
  expression?: { field: 'if' | 'until'; text: string };
}

const alwaysThere = ['workspace_id', 'pipeline_run_id', 'step_id'];

export function needsOf(node: StepNode, definition: PipelineDefinition): Need[] {
  const { config, step } = node;
  // A step that runs only when a key has some value, or is there at all, cannot find it missing.
  const tested = chainOf(node).flatMap(({ config: { extras, if: text } }) => [
    ...(extras.runWhen && !extras.runWhen.in.includes(null) ? keysCovering(extras.runWhen.key) : []),
    ...(text === undefined ? [] : analyzeExpression(text).testedKeys.flatMap(keysCovering)),
  ]);
  const needs = [
    ...(hasBody(step) ? needsOfBody(node, definition) : needsOfTexts(stringsIn(step.each))),
    ...(step.repeat?.until ?? []).flatMap((each) => (typeof each === 'string' ? needsOfExpression('until', each) : [])),
    ...(config.if === undefined ? [] : needsOfExpression('if', config.if)),
  ];
  const open = needs.filter(
    ({ key, source }) => source !== 'any' || !(alwaysThere.includes(key) || tested.includes(key)),
  );
  return [...new Map(open.map((need) => [`${need.source} ${need.key}`, need])).values()];
}

function needsOfBody(node: StepNode, definition: PipelineDefinition): Need[] {
  const { body, config } = node;
  const placeholders = [
    ...needsOfTexts([...(body?.renders ?? []), ...settingsOf(node, definition)]),
    ...needsOfTexts([...(config.artifacts ?? []), ...shownArtifactsOf(node.step)]),
    ...(config.inputKeys ?? []).map((key): Need => ({ key, source: 'any', mayBeEmpty: true })),
  ];
  return [
    ...(config.extras.allowUnresolvedPlaceholders ? [] : placeholders),
    ...(body?.reads ?? []).map((key): Need => ({ key, source: 'any', mayBeEmpty: false })),
  ];
}

/** Returns the `cwd` and `env` that a body gets from the template. It declares those of its own step under `renders`. */
function settingsOf({ body, config }: StepNode, { cwd, env = {} }: PipelineDefinition): string[] {
  const takes = (extra: string): boolean => body?.extras.includes(extra) === true;
  const own = { ...config.env, ...(config.extras.env as object | undefined) };
  const variables = Object.entries(env).flatMap(([name, value]) => (Object.hasOwn(own, name) ? [] : value));
  return [
    ...(cwd?.includes('{{') && !config.cwd && !config.extras.cwd && takes('cwd') ? [cwd] : []),
    ...(config.cwd !== undefined && body?.runsAgents ? [config.cwd] : []),
    ...(variables.length > 0 && takes('env') ? variables : []),
  ];
}

function needsOfTexts(texts: readonly string[]): Need[] {
  return texts
    .flatMap(placeholdersIn)
    .filter(({ optional, source }) => !optional && !['secret', 'steps', 'run'].includes(source))
    .map(({ key, source }) => ({ key, source, mayBeEmpty: true }));
}

function needsOfExpression(field: 'if' | 'until', text: string): Need[] {
  return analyzeExpression(text).keys.map((key) => ({
    key,
    source: 'any',
    mayBeEmpty: true,
    expression: { field, text },
  }));
}
