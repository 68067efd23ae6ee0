// Looks up the keys and placeholders that a step reads, for its body and for its `if`, `each` and `until`.
import { readerOf, type StepOutcome } from '../../machines/chart/context.ts';
import type { FrameView } from '../../machines/chart/frame-view.ts';
import type { StateBag } from '../../machines/chart/state-bag.ts';
import { type Json, type JsonObject, own } from '../../machines/json.ts';
import { lookUp, valueAt } from '../../machines/lookup.ts';
import { adviceForMissingValue, type Placeholder } from '../../machines/placeholders.ts';
import { type RunIdentity, urlOfRun } from './run.ts';

/** What the steps of one frame can read. `State` is a `StateBag`, or the plain object that one is serialised as. */
export interface Visible<State = StateBag> {
  readonly workspace: string;
  readonly input: JsonObject;
  readonly state: State;
  /** These keys render empty: the outputs of steps that gave none, and the optional inputs that were left out. */
  readonly absentKeys: readonly string[];
  /** The latest result of each step, by id. */
  readonly steps: Readonly<Record<string, StepOutcome>>;
  readonly run: RunFacts;
}

/** This is `run` in an expression, and `$run` in a placeholder. */
export type RunFacts = {
  id: string;
  /** In a handler, this is the outcome that its run or block is about to end with. */
  status: string;
  error: string | null;
  failedStep: string | null;
  startedBy: string | null;
  url: string | null;
};

/** Reads a run's snapshot on demand, because most steps never ask for anything but the state. */
export class VisibleInFrame implements Visible {
  readonly workspace: string;
  readonly input: JsonObject;
  readonly state: StateBag;
  readonly #identity: RunIdentity;
  readonly #view: FrameView;
  readonly #publicUrl: string | undefined;
  #steps: Visible['steps'] | undefined;

  constructor(identity: RunIdentity, input: JsonObject, view: FrameView, publicUrl?: string) {
    this.workspace = identity.workspace;
    this.input = input;
    this.state = view.state();
    this.#identity = identity;
    this.#view = view;
    this.#publicUrl = publicUrl;
  }

  get absentKeys(): string[] {
    const read = readerOf(this);
    const leftOut = this.#identity.template.definition.inputs.filter(
      ({ key, required }) => !required && read(key) === undefined,
    );
    return [...leftOut.map(({ key }) => key), ...this.#view.absentOutputKeys()];
  }

  get steps(): Visible['steps'] {
    this.#steps ??= this.#view.outcomes('latest');
    return this.#steps;
  }

  get run(): RunFacts {
    const { outcome = 'running', error = null, failure } = this.#view.endingFrame()?.context ?? {};
    const failedStep = failure?.steps.at(-1) ?? null;
    const { id, lineage } = this.#identity;
    const url = urlOfRun(this.#publicUrl, this.#identity);
    return { id, status: outcome, error, failedStep, startedBy: lineage.startedBy ?? null, url };
  }

  toJSON(): Visible {
    const { workspace, input, state, absentKeys, steps, run } = this;
    return { workspace, input, state, absentKeys, steps, run };
  }
}

/** Returns the value of a key or a dotted path, from the state or else from the input. */
export function readKey(visible: Visible, stepId: string, key: string): Json | undefined {
  if (key === 'workspace_id') return visible.workspace;
  if (key === 'pipeline_run_id') return visible.run.id;
  if (key === 'step_id') return stepId;
  return lookUp(readerOf(visible), key);
}

/** Says whether a key that has no value renders empty, because it is or reaches into one of the `absentKeys`. */
export function mayBeAbsent({ absentKeys }: Visible, key: string): boolean {
  return absentKeys.some((name) => key === name || key.startsWith(`${name}.`));
}

/**
 * Returns a placeholder's value, or undefined where it renders empty. It throws if the placeholder needs a value and has
 * none, unless `lenient` is set. Keys in `values` come before the state's.
 */
export function valueOfPlaceholder(
  visible: Visible,
  stepId: string,
  placeholder: Placeholder,
  { values, lenient }: { values?: JsonObject; lenient?: boolean },
): Json | undefined {
  const { key, source, optional } = placeholder;
  if (source === 'secret') {
    throw new Error(`{{$secret.${key}}} can be used in request headers only. A script has it as $${key}`);
  }
  if (source === 'run') return valueAt(visible.run, key) ?? undefined;
  if (source === 'steps') return valueOfStep(visible, placeholder, lenient);
  const value = findValue(visible, stepId, placeholder, values);
  if (value !== undefined || optional || lenient || mayBeAbsent(visible, key)) return value;
  const where = { any: "the run's state or input", state: "the run's state", trigger: "the run's input" }[source];
  throw new Error(
    `The placeholder {{${key}}} has no value: there is no "${key}" in ${where}. ${adviceForMissingValue(placeholder)}`,
  );
}

function findValue(
  visible: Visible,
  stepId: string,
  { key, source }: Placeholder,
  values?: JsonObject,
): Json | undefined {
  if (source === 'state') return lookUp((name) => visible.state.get(name), key);
  if (source === 'trigger') return lookUp((name) => own(visible.input, name), key);
  const given = values && lookUp((name) => own(values, name), key);
  return given === undefined ? readKey(visible, stepId, key) : given;
}

/** A field that a step has no value for renders empty, but a path into an output that lacks it is a mistake. */
function valueOfStep(
  { steps }: Visible,
  { step = '', key, optional }: Placeholder,
  lenient?: boolean,
): Json | undefined {
  const outcome = own(steps, step);
  const value = key === '' ? outcome : valueAt(outcome, key);
  const hasNoOutput = outcome?.output === null && key.startsWith('output.');
  if (value !== undefined || optional || lenient || hasNoOutput) return value ?? undefined;
  throw new Error(
    `A placeholder reads "${key}" of the step "${step}", which has no such value. Add "?" if it may be absent`,
  );
}
