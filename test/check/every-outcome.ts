// Runs every outcome of a template through the engine's chart and decisions, and notes which rules a run breaks.
import { decideWith } from '../../api/testing/scripted-evaluator.ts';
import { nextTimer } from '../../machines/chart/chart.ts';
import { compileChart } from '../../machines/chart/compile.ts';
import { childKey } from '../../machines/chart/frame.ts';
import { retrySeed } from '../../machines/chart/seed.ts';
import { defaultLimits } from '../../machines/limits.ts';
import { stepsAboutToBegin } from '../../machines/paths/model.ts';
import { routedByDecision } from '../../runtime/core/ask.ts';
import { brokenRuleOf } from '../../runtime/core/rules.ts';
import { TemplateVersion } from '../../runtime/core/template-version.ts';
import { routesOfBody } from './random-blocks.ts';

/** What has happened on the way to a snapshot, kept apart from the engine's own records. */
interface History {
  /** By frame and id, the route of each step that has completed. */
  completed: Record<string, string | null>;
  /** By frame and id, the items of each block, or its latest round. */
  inside: Record<string, number[]>;
  /** By id, whether an agent has been at work since the step's latest start. */
  edited: Record<string, boolean>;
  retried?: true;
}

/** Returns the positions of the rules that some run breaks, or undefined if there are more states than `maxStates`. */
export function brokenRules(definition, bodies, rules, maxStates: number): Set<number> | undefined {
  const template = new TemplateVersion(definition, 1, compileChart(definition, bodies), bodies);
  const { chart } = template;
  const { scopes } = chart;
  const decide = decideWith(template, defaultLimits);
  const broken = new Set<number>();
  const isAgent = ({ step }) => template.sourceOf(step).bodyKey === 'test.agent';
  const working = (run) =>
    chart.instances(run).filter(({ record }) => record.status === 'running' && record.deciding !== 'start');

  /** A step in a loop has completed if it has in every item, of which there is one at least, or in the latest round. */
  const hasCompleted = (history: History, frame: string, { step: id, route }): boolean => {
    const holder = scopes.holderOf(frame, id);
    const key = `${frame} ${holder.id}`;
    const frames = (history.inside[key] ?? []).map((index) => childKey(frame, holder, index));
    const isItself = !holder.block || !scopes.all[holder.block.scope].steps.all.some((step) => holds(step, id));
    if (isItself) return key in history.completed && (route === undefined || history.completed[key] === route);
    return frames.length > 0 && frames.every((inner) => hasCompleted(history, inner, { step: id, route }));
  };
  const holds = (step, id) =>
    step.id === id || (step.block && scopes.all[step.block.scope].steps.all.some((each) => holds(each, id)));

  const judge = (run, history: History, instance, isStarting: boolean) => {
    for (const [index, rule] of rules.entries()) {
      if (rule.step !== instance.step.id || broken.has(index)) continue;
      const { step, route, unchanged } = rule.requires;
      const identity = { template: { chart, definition: { rules: [{ ...rule, requires: { step, route } }] } } };
      const isUnmet = () =>
        !hasCompleted(history, scopes.frameHolding(instance.frame, step), rule.requires) ||
        brokenRuleOf({ identity, snapshot: run }, instance) !== undefined;
      if ((isStarting && isUnmet()) || (unchanged && history.edited[step])) broken.add(index);
    }
  };

  const advance = ({ run: before, history: earlier }, event) => {
    const history: History = structuredClone(earlier);
    const run = chart.advance(before, { ...event, seq: before.context.seq + 1, at: 0 }, (frame, _, { context }) => {
      for (const { id, index, block: isBlock } of scopes.of(frame).steps.all) {
        const { status, route, block } = context.steps[index];
        const key = `${frame} ${id}`;
        if (status === 'completed') history.completed[key] = route ?? null;
        else delete history.completed[key];
        if (!isBlock || (block?.open.length === 0 && !block.items)) continue;
        const count = block?.items?.[0].values.length;
        if (count !== undefined || status !== 'completed')
          history.inside[key] = count === undefined ? (block?.open ?? []) : [0, 1].slice(0, count);
      }
    });
    const open = working(run);
    const started = open.filter(({ record }) => record.since === run.context.seq);
    for (const { step } of started) history.edited[step.id] = false;
    if (open.some(isAgent)) for (const id of Object.keys(history.edited)) history.edited[id] = true;
    for (const instance of open) judge(run, history, instance, started.includes(instance));
    return { run, history };
  };

  /** Returns the events that can come next. */
  const eventsAt = ({ run, history }): object[] => {
    const { status, value } = run.machine;
    if (value === 'queued') return [{ type: 'run.started' }];
    if (status !== 'active')
      return value === 'completed' || history.retried
        ? []
        : [{ type: 'run.retried', seed: retrySeed(scopes, run, []) }];
    const decision = decide(run);
    if (decision && !('field' in decision)) return [decision];
    if (decision) {
      const { each } = template.sourceOf(
        scopes.steps.findLast(({ id, block }) => id === decision.step && block?.type === 'each') ?? scopes.steps[0],
      );
      const values = decision.field !== 'each' ? [0, 1] : Array.isArray(each) ? [each.length] : [0, 2];
      return values.map((value) => decide(run, { type: 'answer', ...decision, value }));
    }
    const [beginning] = stepsAboutToBegin(chart, run);
    if (beginning) return [{ type: 'step.began', step: beginning.step.id, frame: beginning.frame }];
    const timer = nextTimer(run);
    return [
      ...(run.context.outcome === undefined && !history.retried ? [{ type: 'run.cancelled' }] : []),
      ...(timer ? [{ type: 'timer.fired', ...timer }] : []),
      ...working(run).flatMap((instance) => (instance.record.call === undefined ? [] : endingsOf(instance))),
    ];
  };

  const endingsOf = (instance) => {
    const { frame, step } = instance;
    const source = template.sourceOf(step);
    const routes = routesOfBody({ ...source, ...source.config });
    const type = source.bodyKey === 'test.last' && !step.handler ? 'run.finished' : 'step.done';
    const successes = (routes.length > 0 ? routes : [undefined]).map((route) => {
      const completion = { step: step.id, route, writes: step.decisions && { [step.outputKey]: { decision: route } } };
      const result = routedByDecision(scopes.of(frame).steps, instance, {
        type: 'completed',
        completion,
        endsRun: false,
      });
      return result.type === 'completed' ? { type, results: [result.completion] } : result;
    });
    return [...successes, { type: 'step.failed', step: step.id, error: '', retry: true }].map((event) => ({
      ...event,
      frame,
    }));
  };

  const keyOf = ({ run, history }): string =>
    JSON.stringify([
      [['', run], ...run.frames]
        .sort()
        .map(([key, { machine, context }]) => [
          [key, machine.value, context.outcome, context.error === null, context.starts, context.undone],
          context.steps.map(({ status, route, waived, began, block, attempts }) => [
            status,
            route,
            waived,
            began,
            attempts,
            block?.open,
            block?.kept,
            block?.next,
            block?.failure?.steps,
            block?.unmet === undefined,
            block?.cutShortBy === undefined,
          ]),
        ]),
      [history.completed, history.inside, history.edited].map((facts) => Object.entries(facts).sort()),
      history.retried,
    ]);

  const entry = definition.steps[0].id;
  const created = { type: 'run.created', entry, unregistered: [], dryRun: false, seq: 1, at: 0 } as const;
  const history: History = { completed: {}, inside: {}, edited: {} };
  const states = new Map([['', { run: chart.advance(chart.begin({}), created), history }]]);
  for (const state of states.values()) {
    if (states.size > maxStates) return undefined;
    for (const event of eventsAt(state)) {
      const next = advance(state, event);
      if (event.type === 'run.retried') next.history.retried = true;
      const key = keyOf(next);
      if (!states.has(key)) states.set(key, next);
    }
  }
  return broken;
}
