// Works out from a template alone which checkouts each step may work in. The run then takes the first that completed.
import { sourcesOf } from './model.ts';
import { sharesMachine } from './placement.ts';
import type { Scope, ScopeStep } from './scopes.ts';

export const checkoutBodyKey = 'pipeline.checkout';

/** These checkouts are equally near to a step. */
export interface CheckoutGroup {
  ids: readonly string[];
  /** The step is a handler, or lies in one, so it takes whichever of these completed last. */
  takesLast: boolean;
}

/** A checkout that another one follows is farther than any that none does, however few edges lead from it. */
interface Distance {
  checkouts: number;
  edges: number;
}
type Distances = ReadonlyMap<string, Distance>;

export class NearestCheckouts {
  readonly #scopes: readonly Scope[];
  readonly #scopeOf = new Map<ScopeStep, Scope>();
  readonly #after = new Map<ScopeStep, Distances>();
  readonly #checkouts = new Map<string, ScopeStep>();
  readonly #groups = new Map<ScopeStep, CheckoutGroup[]>();

  /** The edges of the scopes must be sound: each names a sibling, and there is no cycle. */
  constructor(scopes: readonly Scope[]) {
    this.#scopes = scopes;
    for (const scope of scopes) for (const step of scope.all) this.#scopeOf.set(step, scope);
    for (const step of this.#scopeOf.keys()) if (step.bodyKey === checkoutBodyKey) this.#checkouts.set(step.id, step);
  }

  /** Returns the checkouts that come before a step and are on its machine, the nearest first. */
  of(step: ScopeStep): readonly CheckoutGroup[] {
    return this.onAnyMachine(step).flatMap((group) => {
      const ids = group.ids.filter((id) => sharesMachine(step, this.#checkouts.get(id) as ScopeStep));
      return ids.length > 0 ? [{ ...group, ids }] : [];
    });
  }

  onAnyMachine(step: ScopeStep): readonly CheckoutGroup[] {
    const scope = this.#scopeOf.get(step) as Scope;
    const groups = this.#groups.get(step) ?? [
      ...this.#groupsInScope(scope, step),
      ...(scope.block ? this.onAnyMachine(scope.block) : []),
    ];
    this.#groups.set(step, groups);
    return groups;
  }

  #groupsInScope(scope: Scope, step: ScopeStep): CheckoutGroup[] {
    if (!scope.steps.includes(step)) {
      const ids = scope.all.slice(0, scope.all.indexOf(step)).flatMap((each) => [...this.#madeBy(each).keys()]);
      return ids.length > 0 ? [{ ids, takesLast: true }] : [];
    }
    const sorted = [...this.#before(step)].sort(([, a], [, b]) => a.checkouts - b.checkouts || a.edges - b.edges);
    const groups = new Map<string, string[]>();
    for (const [id, { checkouts, edges }] of sorted) {
      const key = `${checkouts} ${edges}`;
      groups.set(key, [...(groups.get(key) ?? []), id]);
    }
    return [...groups.values()].map((ids) => ({ ids, takesLast: false }));
  }

  #before(step: ScopeStep): Distances {
    const sources = new Set(sourcesOf(step));
    return this.#afterAll(this.#scopeOf.get(step)?.steps.filter(({ id }) => sources.has(id)) ?? []);
  }

  #afterAll(steps: readonly ScopeStep[]): Distances {
    const merged = new Map<string, Distance>();
    for (const step of steps) {
      for (const [id, distance] of this.#after.get(step) ?? this.#findAfter(step)) {
        const { checkouts, edges } = merged.get(id) ?? distance;
        merged.set(id, { checkouts: Math.max(checkouts, distance.checkouts), edges: Math.min(edges, distance.edges) });
      }
    }
    return merged;
  }

  #findAfter(step: ScopeStep): Distances {
    const after = new Map(this.#madeBy(step));
    const passed = Math.max(0, ...[...after.values()].map(({ checkouts }) => checkouts + 1));
    for (const [id, { checkouts, edges }] of this.#before(step)) {
      after.set(id, { checkouts: checkouts + passed, edges: edges + 1 });
    }
    this.#after.set(step, after);
    return after;
  }

  /** Returns the checkouts that a step leaves for those after it. The checkouts of items stay in their items. */
  #madeBy(step: ScopeStep): Distances {
    if (step.bodyKey === checkoutBodyKey) return new Map([[step.id, { checkouts: 0, edges: 0 }]]);
    const inner = this.#scopes[step.inner ?? -1];
    if (!inner || inner.type === 'each') return new Map();
    const followed = new Set(inner.steps.flatMap(sourcesOf));
    return this.#afterAll(inner.steps.filter(({ id }) => !followed.has(id)));
  }
}

export function equallyNearMessage(ids: readonly string[]): string {
  const names = ids.map((id) => JSON.stringify(id)).join(' and ');
  return `the checkouts ${names} are equally near. Say where it works with a cwd, such as "{{${ids[0]}.path}}"`;
}
