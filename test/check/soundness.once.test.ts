import fc from 'fast-check';
import { check } from 'runchart';
import { expect, test } from 'vitest';
import { readOptions } from '../../api/library/options.ts';
import { defaultLimits } from '../../machines/limits.ts';
import { loadTemplate } from '../../machines/template/load.ts';
import { allStepsOf } from '../../machines/template/model.ts';
import { brokenRules } from './every-outcome.ts';
import { bodies, randomTemplate, routesOfBody } from './random-blocks.ts';

// For a longer search: RUNCHART_TEST_SEED=7 RUNCHART_TEST_SCALE=20 npx vitest run soundness
const seed = Number(process.env.RUNCHART_TEST_SEED ?? 1);
const scale = Number(process.env.RUNCHART_TEST_SCALE ?? 1);
/** A template with more states than this is left out, to keep the test quick. */
const maxStates = 400 * Math.min(scale, 5);

function everyRule(definition) {
  const steps = allStepsOf(definition).filter(({ kind }) => kind !== 'trigger' && kind !== 'terminal');
  const requirements = steps.flatMap(({ id: step, kind, config }) => [
    { step },
    { step, unchanged: true },
    ...routesOfBody({ kind, ...config }).map((route) => ({ step, route })),
  ]);
  return steps.flatMap(({ id: step }) =>
    requirements.filter((each) => each.step !== step).map((requires) => ({ step, requires })),
  );
}

test('never proves a rule that some run of a template with blocks breaks', { timeout: 120_000 * scale }, () => {
  const registered = readOptions({ bodies }).bodies;
  const counts = { played: 0, proved: 0, refused: 0, broken: 0 };
  for (const template of fc.sample(randomTemplate(4), { seed, numRuns: 50 * scale })) {
    const { definition } = loadTemplate(template, { bodies: registered, limits: defaultLimits });
    const rules = everyRule(definition);
    const broken = brokenRules(definition, registered, rules, maxStates);
    if (!broken) continue;
    const errors = check({ ...template, rules }, { bodies }).issues.filter(({ severity }) => severity === 'error');
    expect(errors.filter(({ code }) => code !== 'rule-broken')).toEqual([]);
    const refused = new Set(errors.map(({ message }) => Number(/^Rule (\d+)/.exec(message)[1]) - 1));
    const wronglyProved = rules.filter((_, index) => broken.has(index) && !refused.has(index));
    expect(wronglyProved, JSON.stringify(template)).toEqual([]);
    counts.played++;
    counts.proved += rules.length - refused.size;
    counts.refused += refused.size;
    counts.broken += broken.size;
  }
  // A checker that refused every rule would be sound too. Most of those that it refuses must really break.
  expect(counts.played).toBeGreaterThan(30 * scale);
  expect(counts.proved).toBeGreaterThan(100 * scale);
  expect(counts.broken / counts.refused).toBeGreaterThan(0.8);
});
