import { runInNewContext } from 'node:vm';
import { Random } from './random.ts';

export interface Target {
  generate(random: Random): string;
  /** Does work for many inputs at once, and returns what `check` is given with each. */
  prepare?(inputs: string[]): unknown[];
  /** Throws if the parser is wrong. Otherwise it names the outcome, so that a run shows what its inputs reached. */
  check(input: string, prepared): string;
}

export interface Findings {
  outcomes: Record<string, number>;
  failures: { index: number; input: string; problem: string }[];
}

const batchLength = 500;
/** This only ends an endless loop, so it leaves room for a busy machine. */
const batchTimeoutMs = 600_000;

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** Tries the inputs that are numbered from `first`. One that takes more than `maxCpuMs` counts as a hang. */
export function fuzz(target: Target, { seed = 1, first = 0, count = 1, maxCpuMs = Infinity }): Findings {
  const findings: Findings = { outcomes: {}, failures: [] };
  for (let start = first; start < first + count; start += batchLength) {
    const length = Math.min(batchLength, first + count - start);
    const inputs = Array.from({ length }, (_, at) => target.generate(new Random(seed, start + at)));
    const prepared = target.prepare?.(inputs);
    let at = 0;
    const fail = (problem: string) => findings.failures.push({ index: start + at, input: inputs[at], problem });
    const checkAll = () => {
      for (; at < length; at++) {
        const began = cpuMs();
        try {
          const outcome = target.check(inputs[at], prepared?.[at]);
          findings.outcomes[outcome] = (findings.outcomes[outcome] ?? 0) + 1;
        } catch (error) {
          fail(error.stack);
        }
        if (cpuMs() - began > maxCpuMs) fail(`It took ${Math.round(cpuMs() - began)} ms of CPU time`);
      }
    };
    for (; at < length; at++) {
      try {
        runInNewContext('checkAll()', { checkAll }, { timeout: batchTimeoutMs });
      } catch {
        fail('It did not end');
      }
    }
  }
  return findings;
}
