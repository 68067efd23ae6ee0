// Random templates for `check`, and what every way of playing them shows to be true of them.
import fc from 'fast-check';
import type { Choice, Issue } from 'runchart';
import type { Ending, PlannedStep } from '../support/planner.ts';
import { randomGraph, routeKeys } from '../support/random-graph.ts';

export interface CaseStep extends Omit<PlannedStep, 'runWhen'> {
  /** It runs only if this input has this value. */
  when?: { flag: string; is: boolean };
  /** The steps whose outputs it has placeholders for, and those whose side keys it has placeholders for. */
  keys: string[];
  endsRun?: boolean;
}

export interface Rule {
  step: string;
  requires: { step: string; route?: string };
}

export type Flags = Record<string, boolean>;

/** A run that is moved one step at a time. */
export interface Game {
  steps: Record<string, { status: string; route?: string | null }>;
  /** The steps whose bodies are executing, each with the keys that it found missing. */
  open: Map<string, string[]>;
  finish(id: string, ending: Ending): Promise<void>;
  leave(): Promise<void>;
}

export type Player = (entry: string, flags: Flags) => Promise<Game>;

const hasBody = ({ kind }: PlannedStep) => kind !== 'trigger' && kind !== 'terminal';
const sourcesOf = ({ edges }: PlannedStep) => edges.flatMap((edge) => edge.sourceStepIds);

export function randomCase(maxSteps: number): fc.Arbitrary<CaseStep[]> {
  const draws = fc.array(fc.noBias(fc.nat(9999)), { minLength: 20, maxLength: 20 });
  return fc.tuple(fc.noBias(randomGraph), draws).map(([graph, drawn]) => {
    const steps = graph.steps.slice(0, graph.steps.filter(({ kind }) => kind === 'trigger').length + maxSteps);
    const bodies = steps.filter(hasBody);
    return steps.map(({ runWhen, hasUnknownBody, ...step }, index) => {
      const draw = drawn[index];
      if (!hasBody(step)) return { ...step, keys: [] };
      const writer = bodies[draw % bodies.length].id;
      return {
        ...step,
        keys: writer === step.id ? [] : [draw % 7 < 4 ? `output_${writer}` : `side_${writer}`],
        ...(runWhen && { when: { flag: `flag${draw % 2}`, is: runWhen.hasCompleted } }),
        ...(hasUnknownBody && step.kind !== 'router' && { endsRun: true }),
      };
    });
  });
}

/** What the bodies of `templateOf` declare. */
export const declarations = {
  routes: routeKeys,
  writes: (_config, id) => [`side_${id}`],
  renders: ({ extras }) => extras.keys.map((key) => `{{${key}}}`),
};

export function templateOf(steps: CaseStep[], { entry = 't0', rules = [] as Rule[] } = {}) {
  return {
    id: 'random',
    inputs: ['flag0', 'flag1'].map((key) => ({ key, type: 'boolean', required: true })),
    on:
      steps.filter(({ kind, id }) => kind === 'trigger' && id !== entry).length > 0
        ? ['manual', 'webhook']
        : ['manual'],
    rules,
    steps: steps.map(({ id, kind, edges, continueOnFail, when, keys, endsRun }) => {
      if (kind === 'trigger') {
        const others = steps.filter((step) => step.kind === 'trigger' && step.id !== entry).map((step) => step.id);
        return { id, kind, extras: { eventType: ['manual', 'webhook', 'schedule'][others.indexOf(id) + 1] } };
      }
      if (kind === 'terminal') return { id, kind, triggers: edges };
      const extras = { keys, ...(when && { runWhen: { key: when.flag, in: [when.is] } }) };
      const bodyKey = endsRun ? 'test.last' : 'test.held';
      return { id, kind, bodyKey, triggers: edges, config: { outputKey: `output_${id}`, continueOnFail, extras } };
    }),
  };
}

export function everyRule(steps: CaseStep[]): Rule[] {
  return steps
    .filter(hasBody)
    .flatMap(({ id: step }) =>
      steps.flatMap(({ id, kind }) =>
        [undefined, ...(kind === 'router' ? ['left'] : [])].map((route) => ({ step, requires: { step: id, route } })),
      ),
    );
}

const ruleName = ({ step, requires }: Rule) => `rule-broken ${step} ${requires.step} ${requires.route ?? ''}`;

/** A finding, as `observe` names it. */
export function nameOf({ code, stepId, message }: Issue, rules: Rule[]): string {
  if (code === 'rule-broken') return ruleName(rules[Number(/^Rule (\d+)/.exec(message)?.[1]) - 1]);
  return code === 'no-terminal' ? code : `${code} ${stepId}`;
}

/** What is so now, of the steps that were not open `before`. */
function observe(steps: CaseStep[], rules: Rule[], game: Game, before: string[]): string[] {
  const facts: string[] = [];
  const statusOf = (id: string) => game.steps[id].status;
  for (const step of steps) {
    const missing = game.open.get(step.id);
    if (missing || statusOf(step.id) === 'completed') facts.push(`runs ${step.id}`);
    if (!missing || before.includes(step.id)) continue;
    if (missing.length > 0) facts.push(`missing-key ${step.id}`);
    if (step.kind === 'join' && sourcesOf(step).every((id) => statusOf(id) === 'skipped'))
      facts.push(`empty-join ${step.id}`);
    for (const rule of rules.filter((each) => each.step === step.id)) {
      const { status, route } = game.steps[rule.requires.step];
      if (status !== 'completed' || (rule.requires.route && route !== rule.requires.route)) facts.push(ruleName(rule));
    }
  }
  const ends = steps.filter(({ kind, endsRun }) => kind === 'terminal' || endsRun);
  if (game.open.size === 0 && ends.length > 0 && ends.every(({ id }) => statusOf(id) !== 'completed'))
    facts.push('no-terminal');
  return facts;
}

function endingsOf({ kind, continueOnFail, endsRun }: CaseStep): Ending[] {
  const completions: Ending[] =
    kind === 'router' ? routeKeys.map((route) => ({ type: 'route', route })) : [{ type: endsRun ? 'terminal' : 'ok' }];
  return continueOnFail ? [...completions, { type: 'failed' }] : completions;
}

function startsOf(steps: CaseStep[]): [string, Flags][] {
  const valuesOf = (flag: string) => (steps.some(({ when }) => when?.flag === flag) ? [true, false] : [true]);
  const flags = valuesOf('flag0').flatMap((flag0) => valuesOf('flag1').map((flag1) => ({ flag0, flag1 })));
  return steps
    .filter(({ kind }) => kind === 'trigger')
    .flatMap(({ id }) => flags.map((each): [string, Flags] => [id, each]));
}

/** Plays every trigger, input, route, tolerated failure and order of steps, and names the findings that are true. */
export async function playEverything(steps: CaseStep[], rules: Rule[], player: Player): Promise<string[]> {
  const facts = new Set<string>();
  for (const [entry, flags] of startsOf(steps)) {
    const seen = new Set<string>();
    const scripts: [string, Ending][][] = [[]];
    for (let script = scripts.pop(); script; script = scripts.pop()) {
      const game = await player(entry, flags);
      let before: string[] = [];
      for (let turn = 0; ; turn++) {
        if (turn === script.length) {
          for (const fact of observe(steps, rules, game, before)) facts.add(fact);
          const position = JSON.stringify(game.steps);
          const open = steps.filter(({ id }) => game.open.has(id));
          const [next, ...others] = open.flatMap((step) =>
            endingsOf(step).map((ending): [string, Ending] => [step.id, ending]),
          );
          if (!next || seen.has(position)) break;
          seen.add(position);
          for (const move of others) scripts.push([...script, move]);
          script = [...script, next];
        }
        before = [...game.open.keys()];
        await game.finish(...script[turn]);
      }
      await game.leave();
    }
  }
  const dead = steps.filter(({ id }) => !facts.has(`runs ${id}`)).map(({ id }) => `dead-step ${id}`);
  return [...dead, ...[...facts].filter((fact) => !fact.startsWith('runs '))].sort();
}

/** Makes the path's choices, completes the other steps that the finding's step depends on, and names what it saw. */
export async function playPath(steps: CaseStep[], rules: Rule[], { code, stepId, path = [] }: Issue, player: Player) {
  const needed = new Set(code === 'no-terminal' ? steps.map(({ id }) => id) : [stepId]);
  for (const step of steps.toReversed()) if (needed.has(step.id)) for (const id of sourcesOf(step)) needed.add(id);
  const choiceOf = (id: string, ...types: Choice['type'][]) =>
    path.find((each) => each.stepId === id && types.includes(each.type));
  // A path leaves open the inputs that only steps beside it test.
  const fits = ([entry, flags]: [string, Flags]) =>
    path.every(({ type, stepId: id }) => {
      const { when } = steps.find((step) => step.id === id);
      if (type === 'trigger') return id === entry;
      return (type !== 'runs' && type !== 'skipped') || (flags[when.flag] === when.is) === (type === 'runs');
    });

  const facts: string[] = [];
  for (const start of startsOf(steps).filter(fits)) {
    const game = await player(...start);
    for (let before: string[] = []; ; ) {
      facts.push(...observe(steps, rules, game, before));
      before = [...game.open.keys()];
      const step = steps.find(({ id }) => game.open.has(id) && needed.has(id) && !choiceOf(id, 'unfinished'));
      if (!step) break;
      const { type, route } = choiceOf(step.id, 'route', 'fails') ?? {};
      await game.finish(
        step.id,
        type === 'fails' ? { type: 'failed' } : route ? { type: 'route', route } : endingsOf(step)[0],
      );
    }
    await game.leave();
  }
  return facts;
}
