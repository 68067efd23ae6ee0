const MiB = 2 ** 20;

export interface Limits {
  templateBytes: number;
  /** This limits the words, marks and line ends of a template in YAML, which is slow to parse. */
  yamlTokens: number;
  steps: number;
  parallelBranches: number;
  /** This limits how deeply JSON values and predicates nest. */
  nesting: number;
  /** This limits the lists, objects and scalars in one JSON value. Tiny ones cost far more in memory than as text. */
  values: number;
  /** This limits one step's output, measured as JSON. */
  outputBytes: number;
  /** This limits a run's state, as `sizeInMemory` measures it. The run's input does not count. */
  stateBytes: number;
  /** This limits what a retry or a fork holds of a run's journal: its outline, and the writes that the state is made from. */
  historyBytes: number;
  /** This limits the values that the placeholders of one attempt, or of one `each`, insert together. */
  insertedBytes: number;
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
  values: 1_000_000,
  outputBytes: 4 * MiB,
  stateBytes: 32 * MiB,
  historyBytes: 64 * MiB,
  insertedBytes: 64 * MiB,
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
  /** This limits all the expressions of one template together, because they are slow to parse. */
  templateCharacters: 200_000,
  nesting: 32,
  /** This limits the depth of the syntax tree, which each operator in a chain such as `a + b + c` adds to. */
  depth: 128,
  /** An evaluation pays about one unit for each operator, each item that it visits and each eight characters it reads. */
  cost: 5_000_000,
} as const;

/** These cannot be changed either, because a value must fit a schema on every node or on none. */
export const schemaLimits = {
  /** Checking a value may take `baseSteps`, and `stepsPerByte` for each of its bytes, up to `maxSteps`. */
  baseSteps: 2_000_000,
  stepsPerByte: 5000,
  maxSteps: 50_000_000,
  /** This limits the size of a schema, as `schemaSize` measures it, and that of all the schemas of a template together. */
  size: 20_000,
} as const;

/** These bound the searches that are too long for a server's own thread. `check` on a file or in the library has none. */
export const searchLimits = {
  seconds: 120,
  heapMb: 1024,
  /** These two limit the requests that wait for a search. */
  requestsPerWorkspace: 4,
  requests: 16,
} as const;

/** These bound the bodies of all the requests that a process has in progress. */
export const intakeLimits = {
  /** Past this many bytes, further large bodies are refused. */
  receivedBytes: 256 * MiB,
  /** Past this many bytes, further bodies wait before they are parsed. */
  parsedBytes: 2 * MiB,
} as const;

/** A page of any list ends before the item that would take it past this size, unless that item is its first. */
export const maxPageBytes = 4 * MiB;

/** Words the message for any limit, such as "The output is over the limit of 4 MiB (limits.outputBytes)". */
export function overLimit(subject: string, name: keyof Limits, limits: Limits): string {
  const value = limits[name];
  const bytes = value % MiB === 0 ? `${value / MiB} MiB` : `${value} bytes`;
  return `${subject} is over the limit of ${name.endsWith('Bytes') ? bytes : value} (limits.${name})`;
}
