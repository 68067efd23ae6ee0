// Fuzzes the parsers. docs/internals/fuzzing.md gives the method.
import { parseArgs } from 'node:util';
import { fuzz } from './fuzz.ts';
import { placeholders } from './placeholders.ts';
import { bash, scripts } from './scripts.ts';
import { templates } from './templates.ts';

/** Each target gets this share of the inputs. */
const targets = [
  ['placeholders', placeholders, 0.81],
  ['scripts', scripts, 0.15],
  ['bash', bash, 0.02],
  ['templates', templates, 0.02],
] as const;

const { values } = parseArgs({
  options: {
    inputs: { type: 'string', default: '1000000' },
    seed: { type: 'string', default: '1' },
    first: { type: 'string', default: '0' },
    only: { type: 'string' },
  },
});
const [inputs, seed, first] = [values.inputs, values.seed, values.first].map(Number);
const chosen = targets.filter(([name]) => name === (values.only ?? name));
if (chosen.length === 0) throw new Error(`--only takes one of: ${targets.map(([name]) => name).join(', ')}`);
if (![inputs, seed, first].every(Number.isInteger)) throw new Error('--inputs, --seed and --first take whole numbers');

for (const [name, target, share] of chosen) {
  const count = values.only ? inputs : Math.ceil(inputs * share);
  const { outcomes, failures } = fuzz(target, { seed, first, count, maxCpuMs: 2000 });
  for (const { index, input, problem } of failures.slice(0, 20)) {
    console.log(
      `--only ${name} --seed ${seed} --first ${index} --inputs 1\n${JSON.stringify(input.slice(0, 1000))}\n${problem.slice(0, 1500)}\n`,
    );
  }
  console.log(`${name}: ${count} inputs, ${failures.length} failures`, outcomes);
  if (failures.length > 0) process.exitCode = 1;
}
