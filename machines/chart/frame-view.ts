import { type JsonObject, own } from '../json.ts';
import type { IndexedStep } from './chart-step.ts';
import type { RecordedFiles } from './context.ts';
import { isOpen, pending, recordOf, type StepOutcome, type StepRecord } from './context.ts';
import { childKey, type FrameSnapshot, frameIn, type RunSnapshot, rootFrame, type StepInstance } from './frame.ts';
import { itemAt } from './items.ts';
import type { FilesByStep } from './recorded-files.ts';
import type { ScopeTree } from './scope-tree.ts';
import type { StateBag } from './state-bag.ts';

/** What the steps of one frame can see of their run: its state, the other steps' results, and how it is about to end. */
export class FrameView {
  readonly frame: string;
  readonly #scopes: ScopeTree;
  readonly #run: RunSnapshot;

  constructor(scopes: ScopeTree, run: RunSnapshot, frame: string) {
    this.frame = frame;
    this.#scopes = scopes;
    this.#run = run;
  }

  /** Returns the run's state, overlaid from the outside in with each loop's item or `round`, and each item's writes. */
  state(): StateBag {
    let { state } = this.#run.context;
    if (this.frame === rootFrame) return state;
    for (const key of this.#scopes.chainOf(this.frame).toReversed().slice(1)) {
      for (const [name, value] of Object.entries(this.#valuesOf(key))) state = state.set(name, value);
      const written = frameIn(this.#run, key)?.context.state;
      if (written) state = state.overlaidWith(written);
    }
    return state;
  }

  /** Returns the nearest frame that is running its handlers, if there is one. */
  endingFrame(): FrameSnapshot | undefined {
    const frames = this.#scopes.chainOf(this.frame).map((key) => frameIn(this.#run, key));
    return frames.find((frame) => frame?.context.outcome !== undefined && frame.machine.status === 'active');
  }

  /**
   * Finds the step with this id. The result begins with that step or the outermost block on the way to it, and ends with
   * the step itself unless one of those blocks has no frame. Of a loop that this frame is not in, it takes the latest frame.
   */
  locate(id: string): StepInstance[] {
    const found: StepInstance[] = [];
    let frame: string | undefined = this.#scopes.frameHolding(this.frame, id);
    while (frame !== undefined) {
      const step: IndexedStep | undefined = this.#scopes.holderOf(frame, id);
      const snapshot = frameIn(this.#run, frame);
      if (!step || !snapshot) break;
      const record = recordOf(snapshot.context, step);
      found.push({ frame, step, record });
      const index = record.block && (record.block.open.at(-1) ?? record.block.kept.at(-1));
      frame = index === undefined ? undefined : childKey(frame, step, index);
    }
    return found;
  }

  /** Returns a step's result in the current round. The steps of a block that was skipped count as skipped. */
  outcomeOf(id: string): StepOutcome {
    const found = this.locate(id);
    // A block around one step has that step's id. The block gives the status, and the step the rest.
    const named = found.filter(({ step }) => step.id === id);
    const [outer] = named;
    const inner = named.at(-1)?.record;
    const { status, error } = outer?.record ?? (found.at(-1)?.record.status === 'skipped' ? skipped : pending);
    const writer = named.find(({ step }) => step.outputKey !== undefined);
    return {
      status,
      route: inner?.route ?? null,
      output: writer ? this.#outputOf(writer) : null,
      error: error ?? null,
      answeredBy: inner?.answeredBy ?? null,
    };
  }

  /** Returns a step's latest result, which is that of an earlier round if the step has not ended in this one. */
  latestOutcomeOf(id: string): StepOutcome {
    const outcome = this.outcomeOf(id);
    if (outcome.status !== 'pending' && !isOpen(outcome)) return outcome;
    const enclosing = this.#scopes.chainOf(this.frame).map((key) => this.#blockAround(key));
    const blocks = [
      ...this.locate(id)
        .toReversed()
        .map(({ record }) => record),
      ...enclosing,
    ];
    return blocks.map((record) => own(record?.block?.earlier ?? {}, id)).find(Boolean) ?? outcome;
  }

  /** Returns the results of all the template's steps, by id. */
  outcomes(when: 'latest' | 'thisRound'): Record<string, StepOutcome> {
    const of = (id: string): StepOutcome => (when === 'latest' ? this.latestOutcomeOf(id) : this.outcomeOf(id));
    return Object.fromEntries(this.#ids().map((id) => [id, of(id)]));
  }

  /** Returns the results of the steps in and below this frame that have ended. */
  ownOutcomes(): Record<string, StepOutcome> {
    const inside = this.#ids().filter((id) => this.#scopes.holderOf(this.frame, id));
    const outcomes = inside.map((id) => [id, this.latestOutcomeOf(id)] as const);
    return Object.fromEntries(outcomes.filter(([, { status }]) => status !== 'pending'));
  }

  /** Returns the files that a step recorded at its latest start. Seen from outside an `each`, each item's count. */
  filesOf(id: string): readonly RecordedFiles[] {
    for (const { step, record } of this.locate(id)) {
      if (step.id === id && step.recordsFiles) return record.files ? [record.files] : [];
      if (step.block?.type === 'each') return own(record.block?.files ?? {}, id) ?? [];
    }
    return [];
  }

  /** Returns the files that the steps in and below this frame have recorded. */
  ownFiles(): FilesByStep {
    const inside = this.#scopes.recorderIds.filter((id) => this.#scopes.holderOf(this.frame, id));
    return Object.fromEntries(inside.map((id) => [id, this.filesOf(id)]));
  }

  /**
   * Returns the output keys of the steps that gave no output because they were skipped or failed. In a handler, those
   * of the steps that the run did not get to count too.
   */
  absentOutputKeys(): string[] {
    const isEnding = this.endingFrame() !== undefined;
    const gaveNone = (id: string): boolean => {
      const { status } = this.outcomeOf(id);
      if (status === 'skipped' || status === 'failed') return true;
      if (status === 'completed') return false;
      // A block can end before all of its steps have, at a terminal or a tolerated failure.
      return isEnding || this.locate(id).some(({ record }) => record.status === 'completed' || record.tolerated);
    };
    return this.#scopes.steps.flatMap(({ id, outputKey }) =>
      outputKey !== undefined && gaveNone(id) ? outputKey : [],
    );
  }

  #ids(): string[] {
    return [...new Set(this.#scopes.steps.map(({ id }) => id))].filter((id) => id !== '');
  }

  #blockAround(key: string): StepRecord | undefined {
    const parent = this.#scopes.parentOf(key);
    const frame = parent && frameIn(this.#run, parent.frame);
    return frame && recordOf(frame.context, parent.step);
  }

  #valuesOf(key: string): JsonObject {
    const parent = this.#scopes.parentOf(key);
    if (parent?.step.block?.type === 'repeat') return { round: parent.index };
    const items = this.#blockAround(key)?.block?.items;
    return items && parent ? itemAt(items, parent.index) : {};
  }

  /** A record holds its step's output only in a template that reads `steps`. Otherwise the state has the closest thing. */
  #outputOf({ frame, step, record }: StepInstance): StepOutcome['output'] {
    if (record.status !== 'completed') return null;
    if (step.keepsOutput) return record.output ?? null;
    return frameIn(this.#run, this.#scopes.stateOwnerOf(frame))?.context.state.get(step.outputKey ?? '') ?? null;
  }
}

const skipped: StepRecord = { status: 'skipped' };
