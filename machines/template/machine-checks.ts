// Finds the steps that count on files which `runsOn` has put on another machine.

import { type BodyDeclarations, staysOnNode } from './declaration.ts';
import type { StepsById } from './graph.ts';
import type { PipelineDefinition, PipelineStep } from './model.ts';
import { sharesMachine } from './placement.ts';
import type { Report } from './report.ts';
import { scopesOf } from './scopes.ts';
import { show } from './wording.ts';
import { at } from './written.ts';

/** Refuses an `unchanged` rule whose steps may work on different machines, since it would compare the wrong files. */
export function checkRulesShareMachine(definition: PipelineDefinition, byId: StepsById, report: Report): void {
  const unchanged = definition.rules.filter(({ requires }) => requires.unchanged);
  if (unchanged.length === 0) return;
  const scopes = scopesOf(definition);
  const steps = scopes.flatMap((scope) => scope.all);
  for (const { step: id, requires } of unchanged) {
    const named = steps.filter((step) => step.id === id || step.id === requires.step);
    const insides = named.flatMap(({ inner }) => scopes[inner ?? -1] ?? []);
    const [first, ...others] = [...named, ...insides];
    const read = byId.get(id);
    if (!first || !read || others.every((other) => sharesMachine(first, other))) continue;
    const message =
      `a rule compares its files with those of ${show(requires.step)}, and the two may work on different machines. ` +
      'Put both inside one block that has runsOn.';
    report.aboutStep(id).error('schema', message, at(read.written, 'id'));
  }
}

/** Refuses `artifacts` and `restore` on a step that stays on the node among steps on a worker. It has none of their files. */
export function checkArtifactsReachWorker(
  definition: PipelineDefinition,
  byId: StepsById,
  bodies: BodyDeclarations,
  report: Report,
): void {
  const hasFiles = ({ config }: PipelineStep): boolean => Boolean(config.artifacts ?? config.restore);
  if (![...byId.values()].some(({ step }) => hasFiles(step))) return;
  for (const step of scopesOf(definition).flatMap((scope) => scope.all)) {
    const read = byId.get(step.id);
    const body = bodies.get(step.bodyKey ?? '');
    if (!read || !body || !step.placement || !hasFiles(step) || !staysOnNode(step, body)) continue;
    const field = step.config.artifacts ? 'artifacts' : 'restore';
    const message = `its body stays on the server, so ${field} cannot reach the worker's folder. Put ${field} on a step with run.`;
    report.aboutStep(step.id).error('schema', message, at(read.config, field));
  }
}
