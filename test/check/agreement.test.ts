import fc from 'fast-check';
import { check, defineBody, StepResult } from 'runchart';
import { expect, test } from 'vitest';
import { until, useEngine } from '../support/index.ts';
import { type Ending, Planner } from '../support/planner.ts';
import {
  type CaseStep,
  declarations,
  everyRule,
  type Game,
  nameOf,
  type Player,
  playEverything,
  playPath,
  randomCase,
  templateOf,
} from './random-case.ts';

// For a longer search: RUNCHART_TEST_SEED=7 RUNCHART_TEST_SCALE=20 npx vitest run agreement
const seed = Number(process.env.RUNCHART_TEST_SEED ?? 1);
const scale = Number(process.env.RUNCHART_TEST_SCALE ?? 1);
const timeout = 120_000 * scale;

/** The bodies that are executing: the keys that each could not render, and the function that ends it. */
const held = new Map<string, { missing: string[]; end: (ending: Ending) => void }>();

function run({ runId, stepId, config, render, signal }): Promise<StepResult> {
  const missing = config.extras.keys.filter((key) => {
    try {
      render(`{{${key}}}`);
      return false;
    } catch {
      return true;
    }
  });
  const writes = { mutatedState: { [`output_${stepId}`]: 1, [`side_${stepId}`]: 1 } };
  return new Promise((resolve) => {
    const end = (ending: Ending) => {
      held.delete(`${runId} ${stepId}`);
      if (ending.type === 'failed') resolve(StepResult.failed('as planned'));
      else resolve(ending.type === 'route' ? StepResult.route(ending.route, writes) : StepResult[ending.type](writes));
    };
    held.set(`${runId} ${stepId}`, { missing, end });
    signal.addEventListener('abort', () => end({ type: 'failed' }));
  });
}

const bodies = {
  'test.held': defineBody({ ...declarations, run }),
  'test.last': defineBody({ ...declarations, endsRun: true, run }),
};
const host = useEngine({ bodies });

function onEngine(steps: CaseStep[]): Player {
  let savedEntry: string;
  return async (entry, input) => {
    if (entry !== savedEntry) await host.save(templateOf(steps, { entry }));
    savedEntry = entry;
    const { id: runId } = await host.ws.start('random', { input });
    const game: Game = {
      steps: {},
      open: new Map(),
      finish(id, ending) {
        held.get(`${runId} ${id}`).end(ending);
        return look();
      },
      async leave() {
        if (game.open.size > 0) await host.ws.cancel(runId);
      },
    };
    async function look() {
      await until(async () => {
        const run = await host.ws.getRun(runId);
        const running = run.steps.filter(({ status }) => status === 'running');
        game.steps = Object.fromEntries(run.steps.map(({ id, status, route }) => [id, { status, route }]));
        game.open = new Map(running.map(({ id }) => [id, held.get(`${runId} ${id}`)?.missing]));
        return [...game.open.values()].every(Boolean);
      });
    }
    await look();
    return game;
  };
}

function onPlanner(steps: CaseStep[]): Player {
  return async (entry, flags) => {
    const planned = steps.map((step) => ({
      ...step,
      hasUnknownBody: step.when && flags[step.when.flag] !== step.when.is,
    }));
    const planner = new Planner(planned, entry);
    const routes = new Map<string, string>();
    const isMissing = (key: string) => {
      const [kind, writer] = key.split('_');
      return !(kind === 'output' ? ['completed', 'skipped', 'failed'] : ['completed']).includes(
        planner.statuses[writer],
      );
    };
    return {
      get steps() {
        return Object.fromEntries(
          Object.entries(planner.statuses).map(([id, status]) => [id, { status, route: routes.get(id) }]),
        );
      },
      get open() {
        return new Map(planner.open.map(({ id, keys }) => [id, keys.filter(isMissing)]));
      },
      async finish(id, ending) {
        if (ending.type === 'route') routes.set(id, ending.route);
        planner.finish(
          planned.find((step) => step.id === id),
          ending,
        );
      },
      async leave() {},
    };
  };
}

async function compare(steps: CaseStep[], player: Player, codesSeen: Set<string>) {
  const rules = everyRule(steps);
  const findings = check(templateOf(steps, { rules }), { bodies }).issues.filter(({ path }) => path);
  const truths = await playEverything(steps, rules, player);

  // A proof allows for forks, which can go on past the end of a run and change what a runWhen reads.
  const flags = steps.flatMap(({ when }) => when?.flag ?? []);
  const forksMatter =
    steps.some(({ kind, endsRun }) => kind === 'terminal' || endsRun) || new Set(flags).size < flags.length;
  const playable = findings.filter((issue) => issue.code !== 'rule-broken' || !forksMatter);
  const claims = findings.filter((issue) => playable.includes(issue) || truths.includes(nameOf(issue, rules)));
  const names = claims.map((issue) => nameOf(issue, rules)).sort();
  // A terminal that another one always beats is not reported.
  const ends = steps.filter(({ kind, endsRun }) => kind === 'terminal' || endsRun);
  const beaten = ends.filter(({ kind }) => kind === 'terminal' && ends.length > 1).map(({ id }) => `dead-step ${id}`);
  expect(names).toEqual(truths.filter((name) => names.includes(name) || !beaten.includes(name)));

  const played = new Map<string, string[]>();
  for (const issue of playable) {
    codesSeen.add(issue.code);
    if (issue.code === 'dead-step') continue;
    const key = JSON.stringify([issue.code, issue.stepId, issue.path]);
    if (!played.has(key)) played.set(key, await playPath(steps, rules, issue, player));
    expect(played.get(key), issue.message).toContain(nameOf(issue, rules));
  }
}

/** A skip lets the join overtake `s1`, which few templates as small as the random ones allow. */
const overtaken: CaseStep[] = [
  { id: 't0', kind: 'trigger', edges: [], keys: [] },
  { id: 's0', kind: 'router', edges: [], keys: [] },
  { id: 's1', kind: 'listen', edges: [], keys: [] },
  { id: 's2', kind: 'listen', edges: [{ sourceStepIds: ['s0', 's1'], routeKey: 'left' }], keys: [] },
  { id: 's3', kind: 'join', edges: [{ sourceStepIds: ['s2'] }], keys: ['output_s1'] },
];

async function agree(numRuns: number, maxSteps: number, playerOf: (steps: CaseStep[]) => Player) {
  const codesSeen = new Set<string>();
  const property = fc.asyncProperty(fc.noShrink(randomCase(maxSteps)), (steps) =>
    compare(steps, playerOf(steps), codesSeen),
  );
  await fc.assert(property, { seed, numRuns: numRuns * scale, examples: [[overtaken]] });
  return [...codesSeen].sort();
}

const everyCode = ['dead-step', 'empty-join', 'missing-key', 'no-terminal', 'rule-broken'];

test('agrees with every way of playing a template on the engine, and each path leads to its finding', {
  timeout,
}, async () => {
  expect(await agree(20, 3, onEngine)).toEqual(everyCode);
});

test('agrees likewise with the planner, on larger templates', { timeout }, async () => {
  expect(await agree(100, 6, onPlanner)).toEqual(everyCode);
});
