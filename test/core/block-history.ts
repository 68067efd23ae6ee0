// Plays one random history on the core and on the planner side by side, and compares the two after every move.

import { expect } from 'vitest';
import { ask } from '../../bodies/human/ask.ts';
import { nextTimer } from '../../machines/chart/chart.ts';
import { commitsStart } from '../../machines/chart/chart-step.ts';
import { isOpen, recordOf } from '../../machines/chart/context.ts';
import { rootFrame } from '../../machines/chart/frame.ts';
import { hasEnded } from '../../machines/run.ts';
import { type Random, seeded } from '../chaos/random.ts';
import { type OpenStep, RunPlanner } from '../support/block-planner.ts';
import { stepsIn } from '../support/planned-scope.ts';
import { randomScope, templateOfScope } from '../support/random-blocks.ts';
import { Simulation } from './simulation.ts';

const bodies = new Map<string, object>([
  ['test.body', {}],
  ['pipeline.ask', ask],
]);

export class BlockHistory {
  /** These are the first run and its forks. Each move goes to the last. */
  readonly simulations: Simulation[];
  readonly planner: RunPlanner;
  readonly template: object;
  readonly moves: string[] = [];
  readonly #random: Random;
  readonly #seed: number;
  #hasApproval = false;
  /** The planner does not model that a fork may ask for an approval again. */
  #mayAskAgain = false;

  constructor(seed: number) {
    this.#seed = seed;
    this.#random = seeded(String(seed));
    const scope = randomScope(this.#random);
    this.template = templateOfScope(scope, 'test.body');
    this.simulations = [new Simulation(this.template, bodies)];
    this.planner = new RunPlanner(scope, this.#simulation.now);
  }

  /** Plays until the moves run out, or until the planner can predict no more. */
  play(maxMoves: number): this {
    while (!this.planner.hasRaced) {
      if (this.#mayAskAgain) return this.#playToEnd();
      this.#beginBodies();
      this.#compare();
      if (this.moves.length >= maxMoves) break;
      this.planner.now = ++this.#simulation.now;
      this.moves.push(this.#move());
    }
    return this;
  }

  /** Lets every step succeed. The fork must then end, and must not fail for a gate that is approved again. */
  #playToEnd(): this {
    const simulation = this.#simulation;
    const story = `Seed ${this.#seed}: ${JSON.stringify(this.template)}\n${this.moves.join('\n')}\n`;
    for (this.#beginBodies(); !hasEnded(simulation.run.status); this.#beginBodies()) {
      const [open] = this.#openBodies;
      if (!open) {
        const timer = nextTimer(simulation.run.snapshot);
        expect(timer, `The fork is stuck. ${story}`).toBeDefined();
        simulation.now = Math.max(simulation.now, timer.dueAt);
        simulation.take({});
      } else if (open.step.decisions) {
        this.#command({ type: 'submit', step: open.address, output: { decision: 'approved' }, actor: null });
      } else {
        const { frame, step, record } = open;
        const completion = { step: step.id, route: step.kind === 'router' ? 'left' : undefined };
        const result = { type: 'completed', completion, endsRun: false };
        simulation.take({
          reports: [{ type: 'ended', frame, step: step.id, call: record.call, at: simulation.now, result }],
        });
      }
    }
    expect(simulation.run.snapshot.context.error ?? '', story).not.toContain('was not given again');
    return this;
  }

  get #simulation(): Simulation {
    return this.simulations.at(-1);
  }

  get #openBodies() {
    const { identity, snapshot } = this.#simulation.run;
    const { chart } = identity.template;
    return chart
      .instances(snapshot)
      .filter(({ step, record }) => !step.block && isOpen(record))
      .map((instance) => ({ ...instance, address: chart.scopes.addressOf(instance.frame, instance.step.id) }));
  }

  #below(limit: number): number {
    return this.#random.between(0, limit);
  }

  #pick<Item>(items: Item[]): Item {
    return items[this.#below(items.length)];
  }

  /** Every body begins as soon as it is called, and every gate asks. */
  #beginBodies(): void {
    const reports = this.#openBodies.flatMap(({ frame, step, record: { call, began } }) => {
      const from = { frame, step: step.id, call };
      const result = { type: 'step.suspended', step: step.id, wait: { kind: 'answer' } };
      if (call === undefined) return [];
      return [
        ...(commitsStart(step) && !began ? [{ type: 'began', ...from }] : []),
        ...(step.decisions ? [{ type: 'ended', ...from, at: this.#simulation.now, result }] : []),
      ];
    });
    if (reports.length > 0) this.#simulation.take({ reports });
  }

  #compare(): void {
    const { root, open } = this.planner;
    const { status, snapshot } = this.#simulation.run;
    const bodiesOpen = this.#openBodies;
    const onlyWaits = bodiesOpen.every(({ record }) => record.wait) && !open.some(({ block }) => block?.isPausing);
    const actual = {
      status,
      open: bodiesOpen.map(({ address }) => address).sort(),
      writes: hasEnded(status) && (JSON.stringify(snapshot.context.state.get('log') ?? []).match(/w\d+/g) ?? []).sort(),
    };
    const planned = {
      status: root.phase === 'ended' ? root.outcome : onlyWaits ? 'suspended' : 'running',
      open: open.flatMap(({ address, block }) => (block ? [] : address)).sort(),
      writes: root.phase === 'ended' && root.writes.sort(),
    };
    if (JSON.stringify(actual) === JSON.stringify(planned)) return;
    expect(actual, `Seed ${this.#seed}: ${JSON.stringify(this.template)}\n${this.moves.join('\n')}\n`).toEqual(planned);
  }

  /** Makes one move, and returns a description of it. */
  #move(): string {
    const { planner } = this;
    const { status } = this.#simulation.run;
    const drawn = this.#below(100);
    const working = planner.open.filter(({ block }) => !block);
    if (planner.nextDeadline <= planner.now) return this.#reachDeadline();
    if (status === 'completed' || drawn < (hasEnded(status) ? 30 : 2)) return this.#fork();
    if (hasEnded(status)) {
      this.#command({ type: 'retry' });
      // A retried run is queued until a node lets it start.
      this.#simulation.start();
      planner.retry();
      return 'retry';
    }
    if (drawn < 7) {
      this.#command({ type: 'cancel' });
      planner.cancel();
      return 'cancel';
    }
    if (drawn < 13) return this.#kill(this.#pick(planner.open));
    if (Number.isFinite(planner.nextDeadline) && (drawn < 25 || working.length === 0)) return this.#reachDeadline();
    return this.#end(this.#pick(working));
  }

  #reachDeadline(): string {
    this.planner.reachDeadline();
    this.#simulation.now = this.planner.now;
    this.#simulation.take({});
    return 'deadline';
  }

  #command(command): void {
    this.#simulation.take({ commands: [command] });
    expect(this.#simulation.turns.at(-1).replies, `Seed ${this.#seed}: ${JSON.stringify(command)}`).toEqual([{}]);
  }

  #fork(): string {
    const fromStep = this.#below(4) === 0 ? undefined : this.#pick(stepsIn(this.planner.root.scope)).id;
    this.#mayAskAgain = this.#hasApproval || this.#hasItemWithGate;
    this.simulations.push(this.#simulation.fork(fromStep));
    this.planner.fork(fromStep);
    return `fork from ${fromStep}`;
  }

  /** A finished item keeps no record of its gates, so a fork treats even a skipped one as approved. */
  get #hasItemWithGate(): boolean {
    const { identity, snapshot } = this.#simulation.run;
    const { scopes } = identity.template.chart;
    return [[rootFrame, snapshot] as const, ...snapshot.frames].some(([frame, { context }]) =>
      scopes
        .of(frame)
        .steps.blocks.some(
          (step) =>
            recordOf(context, step).block?.completed && scopes.stepsWithin(step.id).some((each) => each.decisions),
        ),
    );
  }

  #kill(chosen: OpenStep): string {
    // An address that several steps share means the outermost.
    const { address, step, scope, block } = this.planner.open.find((each) => each.address === chosen.address);
    this.#command({ type: 'kill', step: address });
    this.planner.happen(() => (block ? block.kill() : scope.fail(step, { steps: [], mayRetry: false })));
    return `kill ${address}`;
  }

  #end({ address, step, scope }: OpenStep): string {
    const { planner } = this;
    const { frame, record } = this.#openBodies.find((each) => each.address === address);
    const from = { frame, step: step.id, call: record.call };
    const report = (result) =>
      this.#simulation.take({ reports: [{ type: 'ended', ...from, at: planner.now, result }] });
    const written = `w${this.moves.length}`;
    const drawn = this.#below(100);

    if (step.isAsk) {
      const decision = drawn < 35 ? 'rejected' : 'approved';
      this.#command({ type: 'submit', step: address, output: { decision }, actor: null });
      this.#hasApproval ||= decision === 'approved';
      planner.happen(() => scope.answer(step, decision));
      return `${address} ${decision}`;
    }
    if (record.wait) {
      this.#simulation.take({ commands: [{ type: 'send', event: { type: address, data: written } }] });
      planner.happen(() => scope.finish(step, { type: 'ok' }, written));
      return `${address} gets its event`;
    }
    if (drawn < 20) {
      report({ type: 'step.failed', step: step.id, error: 'It broke', retry: true });
      planner.happen(() => scope.fail(step, { steps: [], mayRetry: true }));
      return `${address} fails`;
    }
    if (drawn < 50 && step.isNotIdempotent) {
      this.#simulation.take({ reports: [{ type: 'interrupted', ...from }] });
      planner.happen(() => scope.fail(step, { steps: [], mayRetry: false, isGuard: true }));
      return `${address} is interrupted`;
    }
    if (drawn < 30 && step.kind !== 'router') {
      report({ type: 'step.suspended', step: step.id, wait: { kind: 'event', eventType: address } });
      return `${address} waits`;
    }
    const route = step.kind === 'router' ? this.#pick(['left', 'right']) : undefined;
    const endsRun = !route && drawn > 95;
    report({ type: 'completed', completion: { step: step.id, writes: { log: written }, route }, endsRun });
    const ending = route ? ({ type: 'route', route } as const) : ({ type: endsRun ? 'terminal' : 'ok' } as const);
    planner.happen(() => scope.finish(step, ending, written));
    return `${address} ${route ?? ending.type}`;
  }
}
