// Makes small random templates with blocks, loops, handlers and conditions.
import fc from 'fast-check';
import { defineBody, StepResult } from 'runchart';

const run = () => StepResult.ok();

export const bodies = {
  'test.work': defineBody({ reads: [], run }),
  'test.pick': defineBody({ routes: ['left', 'right'], run }),
  'test.last': defineBody({ endsRun: true, run }),
  'test.agent': defineBody({ runsAgents: true, run }),
};

/** Returns templates of at most `size` steps, not counting blocks. */
export const randomTemplate = (size: number) =>
  fc.noShrink(fc.infiniteStream(fc.noBias(fc.nat(9999)))).map((numbers) => {
    const draw = (count: number): number => numbers.next().value % count;
    const pick = <Item>(items: Item[]): Item => items[draw(items.length)];
    const chance = (oneIn: number, fields: () => object) => (draw(oneIn) === 0 ? fields() : {});
    const made = [];
    let left = size;
    let count = 0;

    const routesOf = (step) => (step.each || step.repeat ? [] : routesOfBody(step));
    const conditions = (step) => ({
      ...chance(7, () => ({ continueOnFail: true })),
      ...chance(6, () => ({ if: 'true', optional: routesOfBody(step).length === 0 && draw(2) === 0 })),
    });
    const untilOf = (steps) => {
      const step = pick(steps.filter(({ kind }) => kind !== 'terminal'));
      if (!step || draw(5) === 0) return pick(['true', `steps.${steps[0].id}.status != "pending"`]);
      const routes = routesOf(step);
      return { step: step.id, ...(routes.length > 0 && draw(3) > 0 && { route: pick(routes) }) };
    };
    const loop = (inside) =>
      pick<() => object>([
        () => ({
          each: pick([['a'], ['a', 'b'], ['a', 'b'], '{{list}}']),
          concurrency: 1 + draw(2),
          ...chance(5, () => ({ onItemFailure: 'continue' })),
        }),
        () => ({ repeat: { until: [untilOf(inside), ...(draw(3) === 0 ? [untilOf(inside)] : [])], max: 2 } }),
      ])();
    const leaf = () => {
      left--;
      const work = { bodyKey: 'test.work' };
      const agent = { bodyKey: 'test.agent', mode: 'chat' };
      const body = pick([work, work, work, agent, agent, { bodyKey: 'test.pick', kind: 'router' }, { ask: 'Go on?' }]);
      return { id: `s${count++}`, ...(draw(14) === 0 ? { bodyKey: 'test.last' } : body) };
    };
    const handlers = () => {
      const list = () => {
        const step = { ...leaf(), kind: undefined };
        const undone = made.filter(({ kind }) => kind !== 'terminal');
        const undoes = undone.length > 0 ? chance(2, () => ({ undoes: pick(undone).id })) : {};
        return [{ ...step, ...conditions(step), ...undoes }];
      };
      return {
        ...(left > 0 && chance(4, () => ({ onFailure: list() }))),
        ...(left > 0 && chance(5, () => ({ finally: list() }))),
      };
    };
    const stepOrBlock = (depth: number) => {
      if (depth < 2 && draw(3) === 0) {
        const id = `b${count++}`;
        const steps = siblings(depth + 1, 1 + draw(3));
        const retries = () => ({ retryPolicy: { maxAttempts: 2, initialDelayMs: 1 } });
        return { id, steps, ...(draw(3) > 0 ? loop(steps) : chance(4, retries)), ...handlers() };
      }
      const step = leaf();
      return { ...step, ...(depth < 2 && chance(8, () => loop([step]))) };
    };
    const siblings = (depth: number, most: number) => {
      const steps = [];
      do {
        const sources = steps.filter(({ kind }) => kind !== 'terminal');
        const source = draw(6) === 0 ? undefined : draw(3) > 0 ? sources.at(-1) : pick(sources);
        const isTerminal = depth > 0 && source && draw(7) === 0;
        const step = isTerminal ? { id: `end${count++}`, kind: 'terminal' } : stepOrBlock(depth);
        const joined = sources.filter((each) => !each.ask && draw(3) > 0).map(({ id }) => id);
        const isJoin = joined.length > 0 && !step.kind && !step.ask && draw(6) === 0;
        const route = source && routesOf(source).length > 0 && draw(5) > 0 ? pick(routesOf(source)) : undefined;
        const edge = isJoin ? { kind: 'join', after: joined } : { after: source?.id, route };
        steps.push({ ...step, ...edge, ...(!isTerminal && conditions(step)) });
        made.push(steps.at(-1));
      } while (steps.length < most && left > 0);
      return steps;
    };
    const steps = siblings(0, 2 + draw(size - 2));
    left++;
    return JSON.parse(JSON.stringify({ id: 'random', steps, ...handlers() }));
  });

export function routesOfBody(step): string[] {
  return step.ask ? ['approved', 'rejected'] : step.kind === 'router' ? ['left', 'right'] : [];
}
