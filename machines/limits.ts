const MiB = 2 ** 20;

export interface Limits {
  templateBytes: number;
  /** This limits the words, marks and line ends of a template in YAML, which is slow to parse. */
  yamlTokens: number;
  steps: number;
  parallelBranches: number;
  /** This limits how deeply JSON values and predicates nest. */
  nesting: number;
  /** This limits one step's output, measured as JSON. */
  outputBytes: number;
  /** This limits a run's state, measured as JSON. The run's input does not count. */
  stateBytes: number;
  /** This limits one attempt's log. Further output is dropped, and the step goes on. */
  logBytes: number;
  /** This limits the body of an HTTP request, and so a run's input. */
  requestBytes: number;
  webhookBytes: number;
  /** This limits the WAV file of one channel of a meeting. */
  audioBytes: number;
  /** These two limit the artifacts that one attempt of a step stores: their total size, and their number. */
  artifactBytes: number;
  artifactFiles: number;
  /** This limits how many runs may start one another in a chain. */
  callDepth: number;
  /** This limits the events that were sent to one run and that no step has taken yet. */
  keptEvents: number;
  /** This limits the items of one `each`, or the combinations of one matrix. */
  items: number;
  /** This limits the `max` of a `repeat`. */
  rounds: number;
  /** This limits how deeply blocks nest. */
  blockDepth: number;
  /** This limits the product of the `concurrency` of an `each` and of those around it. */
  openItems: number;
}

export const defaultLimits: Readonly<Limits> = {
  templateBytes: 2 * MiB,
  yamlTokens: 300_000,
  steps: 2000,
  parallelBranches: 256,
  nesting: 64,
  outputBytes: 4 * MiB,
  stateBytes: 32 * MiB,
  logBytes: 16 * MiB,
  requestBytes: 8 * MiB,
  webhookBytes: 25 * MiB,
  audioBytes: 2048 * MiB,
  artifactBytes: 5120 * MiB,
  artifactFiles: 20_000,
  callDepth: 16,
  keptEvents: 1000,
  items: 100_000,
  rounds: 10_000,
  blockDepth: 8,
  openItems: 4096,
};

/** These cannot be changed, because an expression must give the same result on every node and in every replay. */
export const expressionLimits = {
  characters: 4096,
  nesting: 32,
  /** This limits the depth of the syntax tree, which each operator in a chain such as `a + b + c` adds to. */
  depth: 128,
  /** An evaluation pays about one unit for each operator, each item that it visits and each eight characters it reads. */
  cost: 5_000_000,
} as const;

/** Words the message for any limit, such as "The output is over the limit of 4 MiB (limits.outputBytes)". */
export function overLimit(subject: string, name: keyof Limits, limits: Limits): string {
  const value = limits[name];
  const bytes = value % MiB === 0 ? `${value / MiB} MiB` : `${value} bytes`;
  return `${subject} is over the limit of ${name.endsWith('Bytes') ? bytes : value} (limits.${name})`;
}
