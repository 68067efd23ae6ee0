import { type IndexedStep, StepTable } from './chart-step.ts';
import type { CompiledChart } from './compile.ts';
import { frameKey, pathOf, rootFrame, scopeNumberOf } from './frame.ts';
import { ScopeChart } from './scope-chart.ts';

/** Holds the charts of a template's scopes, and answers what a frame's key alone can tell. */
export class ScopeTree {
  readonly root: ScopeChart;
  /** Each scope comes before those inside it. */
  readonly all: readonly ScopeChart[];
  /** These are the steps of all scopes, by their `number`. */
  readonly steps: readonly IndexedStep[];
  /** These steps record the files when they start. */
  readonly recorderIds: readonly string[];
  /** For each scope, this maps the id of every step in or below it to the scope's own step that is or holds that one. */
  readonly #holders: Map<string, IndexedStep>[] = [];

  constructor({ config, steps, scopes = [] }: CompiledChart) {
    const all: ScopeChart[] = [];
    const parents = new Map<number, ScopeChart['parent']>();
    let offset = 0;
    for (const [number, compiled] of [{ config, steps }, ...scopes].entries()) {
      const table = new StepTable(compiled.steps, offset);
      const scope = new ScopeChart(number, compiled.config, table, parents.get(number));
      offset += table.all.length;
      all.push(scope);
      this.#holders.push(new Map(table.all.map((step) => [step.id, step])));
      for (const step of table.blocks) parents.set(step.block?.scope ?? 0, { scope, step });
      for (let place = scope.parent; place; place = place.scope.parent) {
        for (const { id } of table.all) if (id !== '') this.#holders[place.scope.number]?.set(id, place.step);
      }
    }
    this.all = all;
    this.root = all[0] as ScopeChart;
    this.steps = all.flatMap((scope) => scope.steps.all);
    this.recorderIds = this.steps.flatMap(({ id, recordsFiles }) => (recordsFiles ? id : []));
  }

  of(frame: string): ScopeChart {
    const scope = this.all[scopeNumberOf(frame)];
    if (!scope) throw new Error(`The chart has no frame ${JSON.stringify(frame)}`);
    return scope;
  }

  /** Returns the step of a frame's scope that has this id, or the block in which the step with this id lies. */
  holderOf(frame: string, id: string): IndexedStep | undefined {
    return this.#holders[scopeNumberOf(frame)]?.get(id);
  }

  /** Returns the step with this id and, if it is a block, all the steps inside it. */
  stepsWithin(id: string): IndexedStep[] {
    const isInside = ({ parent }: ScopeChart): boolean =>
      parent !== undefined && (parent.step.id === id || isInside(parent.scope));
    return this.all.flatMap((scope) => (isInside(scope) ? scope.steps.all : (scope.steps.find(id) ?? [])));
  }

  /** Returns the nearest frame, from this one outward, in or below whose scope the step with this id lies. */
  frameHolding(frame: string, id: string): string {
    return this.chainOf(frame).find((key) => this.holderOf(key, id)) ?? rootFrame;
  }

  /** Returns the frame around this one, the block that this one belongs to, and its index there. */
  parentOf(frame: string): { frame: string; step: IndexedStep; index: number } | undefined {
    const { parent } = this.of(frame);
    if (!parent) return undefined;
    const path = pathOf(frame);
    const index = path.pop() ?? 0;
    return { frame: frameKey(parent.scope.number, path), step: parent.step, index };
  }

  /** Returns a frame and those around it, the innermost first. */
  chainOf(frame: string): string[] {
    const parent = this.parentOf(frame);
    return parent ? [frame, ...this.chainOf(parent.frame)] : [frame];
  }

  /** Returns the frame that holds the state which this frame's steps write to: the nearest item, or else the run. */
  stateOwnerOf(frame: string): string {
    const parent = this.parentOf(frame);
    return parent && parent.step.block?.type !== 'each' ? this.stateOwnerOf(parent.frame) : frame;
  }

  /** Returns the positions of the items and the numbers of the rounds that a frame lies in, the outermost first. */
  loopIndicesOf(frame: string): number[] {
    const parent = this.parentOf(frame);
    if (!parent) return [];
    const outer = this.loopIndicesOf(parent.frame);
    return parent.step.block?.type === 'once' ? outer : [...outer, parent.index];
  }

  /** Returns the name by which users know a step in a frame, such as `deploy` or, inside loops, `test[2][0]`. */
  addressOf(frame: string, id: string): string {
    return (
      id +
      this.loopIndicesOf(frame)
        .map((index) => `[${index}]`)
        .join('')
    );
  }
}
