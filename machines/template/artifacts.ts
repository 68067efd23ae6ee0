// Checks a template's `artifacts` and `restore`, and the artifacts that its gates show.
import { includes, type OrderedStep, orderOf } from '../chart/order.ts';
import { shownArtifactsOf } from './approval.ts';
import { findStep, type StepsById } from './graph.ts';
import { allStepsOf, type PipelineDefinition } from './model.ts';
import type { Report } from './report.ts';
import { type Scope, type ScopeStep, scopesOf } from './scopes.ts';
import { show } from './wording.ts';
import { at } from './written.ts';

export function checkArtifacts(definition: PipelineDefinition, byId: StepsById, templateReport: Report): void {
  let order: StepOrder | undefined;
  const comesEarlier = (id: string, later: string): boolean => {
    order ??= new StepOrder(scopesOf(definition));
    return order.comesEarlier(id, later);
  };
  const storers = [...byId.values()].flatMap(({ step }) => (step.config.artifacts ? step.id : []));

  for (const { step, config, written } of byId.values()) {
    const report = templateReport.aboutStep(step.id);
    const { artifacts = [], restore = [] } = step.config;
    for (const [index, glob] of artifacts.entries()) {
      if (!/^!?[/~](\/|$)|^!?\/|(^!?|\/)\.\.(\/|$)/.test(glob)) continue;
      const message = `the glob ${show(glob)} leads outside the step's folder. Write it relative to that, or set cwd.`;
      report.error('schema', message, at(config, 'artifacts', index));
    }
    if (artifacts.length > 0 && artifacts.every((glob) => glob.startsWith('!'))) {
      report.error('schema', 'artifacts only leaves files out. Add a glob with no "!".', at(config, 'artifacts'));
    }
    for (const [index, id] of restore.entries()) {
      const place = at(config, 'restore', index);
      const restored = findStep({ id, place }, byId, report)?.step;
      if (!restored) continue;
      if (![restored, ...allStepsOf(restored)].some((each) => each.config.artifacts)) {
        report.error('schema', `it restores ${show(id)}, which has no artifacts. Give that step some.`, place);
      } else if (!comesEarlier(id, step.id)) {
        const message = `it restores ${show(id)}, which may not have ended when it starts. Restore only steps that it follows.`;
        report.error('schema', message, place);
      }
    }
    if (shownArtifactsOf(step).length > 0 && !storers.some((id) => comesEarlier(id, step.id))) {
      report.error('schema', 'it shows an artifact, and no step before it has artifacts.', at(written, 'id'));
    }
  }
}

/** Tells which steps have always settled by the time that another starts, across blocks. */
export class StepOrder {
  /** By id, this is the innermost step with that id, and then each block around it. */
  readonly #chains = new Map<string, { scope: Scope; step: ScopeStep }[]>();
  readonly #orders = new Map<Scope, Map<string, OrderedStep>>();

  constructor(scopes: readonly Scope[]) {
    for (const scope of scopes) {
      const around = (scope.block && this.#chains.get(scope.block.id)) ?? [];
      for (const step of scope.all) this.#chains.set(step.id, [{ scope, step }, ...around]);
    }
  }

  comesEarlier(id: string, laterId: string): boolean {
    for (const { scope, step: later } of this.#chains.get(laterId) ?? []) {
      const earlier = this.#chains.get(id)?.find((each) => each.scope === scope)?.step;
      if (!earlier) continue;
      // A handler starts after all the steps of its scope, and after the handlers that are listed before it.
      if (!scope.steps.includes(later)) return scope.all.indexOf(earlier) < scope.all.indexOf(later);
      const [first, second] = [earlier, later].map((step) => this.#orderOf(scope).get(step.id));
      return first !== undefined && second !== undefined && includes(second.atStart, first.bit);
    }
    return false;
  }

  #orderOf(scope: Scope): Map<string, OrderedStep> {
    const order = this.#orders.get(scope) ?? new Map(orderOf(scope).map((each) => [each.step.id, each]));
    this.#orders.set(scope, order);
    return order;
  }
}
