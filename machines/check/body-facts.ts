// A body's declaration holds functions and schemas. The search gets their results as data, so it can run on any thread.
import { hasBody } from '../chart/chart-step.ts';
import { extrasOf } from '../template/config.ts';
import {
  type BodyDeclaration,
  type BodyDeclarations,
  keysOf,
  parseConfig,
  withDefaults,
} from '../template/declaration.ts';
import type { PipelineDefinition, StepConfig } from '../template/model.ts';
import { type ScopeStep, scopesOf } from '../template/scopes.ts';

/** This is what a body declares about one step. */
export interface DeclaredStep extends Record<'reads' | 'renders' | 'writes' | 'routes', readonly string[]> {
  /** This is the step's config as the body sees it. */
  config: StepConfig;
  /** These are the names of the body's own extras. */
  extras: readonly string[];
  endsRun: boolean;
  runsAgents: boolean;
  /** This is false for a plain function, which says nothing about the keys that it uses. */
  declaresKeys: boolean;
}

export interface BodyFacts {
  /** These are the keys of all the bodies that are registered. */
  registered: ReadonlySet<string>;
  /** For each scope, this holds what is declared about its steps, by their ids. */
  scopes: readonly ReadonlyMap<string, DeclaredStep>[];
}

export function bodyFactsOf(definition: PipelineDefinition, bodies: BodyDeclarations): BodyFacts {
  const extras = new Map<BodyDeclaration, readonly string[]>();
  const declare = (step: ScopeStep): [string, DeclaredStep][] => {
    const body = hasBody(step) ? bodies.get(step.bodyKey ?? '') : undefined;
    const parsed = body && parseConfig(step, body);
    // A body that changed after the template was saved may refuse the config. Its declaration is then ignored.
    if (!body || !parsed || parsed.error) return [];
    const { config } = parsed;
    if (!extras.has(body)) extras.set(body, extrasOf(body) ?? []);
    const declared: DeclaredStep = {
      config: isData(config) ? config : withDefaults(step.config, body),
      reads: keysOf(body.reads, config, step.id),
      renders: keysOf(body.renders, config, step.id),
      writes: keysOf(body.writes, config, step.id),
      routes: keysOf(body.routes, config, step.id),
      extras: extras.get(body) ?? [],
      endsRun: body.endsRun === true,
      runsAgents: Boolean(body.runsAgents),
      declaresKeys: Boolean(body.config || body.reads || body.writes),
    };
    return [[step.id, declared]];
  };
  return {
    registered: new Set(bodies.keys()),
    scopes: scopesOf(definition).map(({ all }) => new Map(all.flatMap(declare))),
  };
}

/** A body's schema may turn a field into something that cannot be sent to a thread, such as a function. */
function isData(config: StepConfig): boolean {
  try {
    structuredClone(config);
    return true;
  } catch {
    return false;
  }
}
