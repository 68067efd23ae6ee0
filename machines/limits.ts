const MiB = 2 ** 20;

export interface Limits {
  templateBytes: number;
  /** The words, marks and line ends of a template in YAML, which is slow to read. */
  yamlTokens: number;
  steps: number;
  parallelBranches: number;
  /** How deep JSON values and predicates may nest. */
  nesting: number;
  /** One step's output, as JSON. */
  outputBytes: number;
  /** A run's state bag, as JSON. Its input does not count. */
  stateBytes: number;
  /** One attempt's log. What follows is dropped, and the step goes on. */
  logBytes: number;
  /** An HTTP request's body, and so a run's input. */
  requestBytes: number;
  webhookBytes: number;
  /** The WAV file of one channel of a meeting. */
  audioBytes: number;
  /** How many runs may start one another in a row. */
  callDepth: number;
  /** Events sent to one run that no step has taken yet. */
  keptEvents: number;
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
  callDepth: 16,
  keptEvents: 1000,
};

/** The one sentence for anything past a limit: "The output is over the limit of 4 MiB (limits.outputBytes)". */
export function overLimit(subject: string, name: keyof Limits, limits: Limits): string {
  const value = limits[name];
  const bytes = value % MiB === 0 ? `${value / MiB} MiB` : `${value} bytes`;
  return `${subject} is over the limit of ${name.endsWith('Bytes') ? bytes : value} (limits.${name})`;
}
