import fc from 'fast-check';
import { expect, test } from 'vitest';
import { needsNode } from '../../machines/chart/chart.ts';
import { hasEnded } from '../../machines/run.ts';
import { decide } from '../../runtime/core/decide.ts';
import { effectsOf } from '../../runtime/core/effects.ts';
import { BlockHistory } from './block-history.ts';
import { noMail, randomHistory, simulate } from './simulation.ts';

const simulations = [
  ...fc.sample(randomHistory, { seed: 13, numRuns: 120 }).map(simulate),
  ...Array.from({ length: 20 }, (_, seed) => new BlockHistory(seed).play(25).simulations).flat(),
];
const turns = simulations.flatMap((simulation) => simulation.turns);

const chartOf = (run) => run.identity.template.chart;
const saved = (run, snapshot = run.snapshot) => JSON.parse(chartOf(run).save(snapshot));
const replay = (run, from, entries) => entries.reduce((snapshot, entry) => chartOf(run).advance(snapshot, entry), from);
const asData = (run) => ({ ...run, identity: { ...run.identity, template: null }, snapshot: saved(run) });

test('the random histories reach every kind of entry that they are meant to, and every ending', () => {
  const reached = new Set(turns.flatMap(({ plan }) => [plan.after.status, ...plan.entries.map(({ type }) => type)]));
  const expected = `completed failed cancelled suspended run.retried step.began step.done step.failed step.suspended
    step.interrupted step.answered event.received task.ended timer.fired
    step.admitted step.skipped block.began round.judged run.finished run.aborted`.split(/\s+/);
  expect(expected.filter((type) => !reached.has(type))).toEqual([]);
});

test('deciding again gives the same commit, replies and effects, and changes nothing that it is given', () => {
  for (const { before, mail, circumstances, plan, replies } of turns) {
    const given = () => JSON.stringify([asData(before), mail, circumstances]);
    const untouched = given();
    const again = decide(before, mail, circumstances);
    expect([again.plan.commit, again.replies]).toEqual([plan.commit, replies]);
    expect(effectsOf(again.plan, before)).toEqual(effectsOf(plan, before));
    expect(given()).toBe(untouched);
  }
});

test('the stored entries replay to the same snapshot, from the start and from the latest checkpoint', () => {
  for (const { run, turns } of simulations) {
    let fromStart = chartOf(run).begin({});
    let fromCheckpoint = fromStart;
    for (const { plan } of turns) {
      const [row] = plan.commit.started ?? plan.commit.updated;
      const entries = JSON.parse(row.entries ?? '[]');
      fromStart = replay(run, fromStart, entries);
      fromCheckpoint = row.checkpoint ? chartOf(run).restore(row.checkpoint, {}) : replay(run, fromCheckpoint, entries);
      expect(saved(run, fromStart)).toEqual(saved(plan.after));
      expect(saved(run, fromCheckpoint)).toEqual(saved(plan.after));
    }
  }
});

test('a checkpoint of any turn, with the entries after it, restores the last snapshot', () => {
  for (const { run, turns, journal } of simulations) {
    for (const { after } of turns.map(({ plan }) => plan)) {
      const checkpoint = chartOf(run).restore(chartOf(run).save(after.snapshot), {});
      expect(saved(run, replay(run, checkpoint, journal.slice(after.seq)))).toEqual(saved(run));
    }
  }
});

test('a wait row ends only after it has begun, and the rows that remain are those of the waiting steps', () => {
  const nameOf = ({ frame, step, kind, name }) => `${frame} ${step} ${kind} ${name}`;
  for (const simulation of simulations) {
    const rows = new Map();
    for (const { commit, after } of simulation.turns.map(({ plan }) => plan)) {
      for (const row of commit.waitsEnded ?? []) expect(rows.delete(nameOf(row))).toBe(true);
      for (const row of commit.waitsBegun ?? []) {
        expect(rows.has(nameOf(row))).toBe(false);
        rows.set(nameOf(row), `${row.frame} ${row.step}`);
      }
      const instances = chartOf(after).instances(after.snapshot);
      const waiting = instances.flatMap(({ frame, step, record }) => (record.wait ? `${frame} ${step.number}` : []));
      expect(new Set(rows.values())).toEqual(new Set(waiting));
      if (hasEnded(after.status)) expect(rows.size).toBe(0);
    }
  }
});

test('a run has an owner exactly while it has bodies to execute, and each of its ends is announced once', () => {
  for (const { before, plan } of turns) {
    const ends = hasEnded(plan.after.status) && !hasEnded(before.status) ? 1 : 0;
    expect(plan.after.owner !== null).toBe(needsNode(plan.after.snapshot));
    expect(effectsOf(plan, before).filter(({ type }) => type === 'runEnded')).toHaveLength(ends);
    expect(plan.commit.ended?.filter(({ type }) => type === 'RunEnded') ?? []).toHaveLength(ends);
  }
});

test('the report of a call that is over changes nothing, in any later turn', () => {
  for (const simulation of simulations) {
    const sent = [];
    for (const { mail, plan, circumstances } of simulation.turns) {
      const { after } = plan;
      sent.push(...mail.reports);
      const instances = chartOf(after).instances(after.snapshot);
      const reports = sent.filter(
        ({ frame = '', step, call }) =>
          !instances.some((each) => each.frame === frame && each.step.id === step && each.record.call === call),
      );
      const decided = (each) => decide(after, each, circumstances).plan.commit;
      expect(decided({ ...noMail, reports })).toEqual(decided(noMail));
    }
  }
});

test('mail gives the same end, whether it comes in one turn or piece by piece', () => {
  const endOf = ({ status, snapshot: { context } }) => ({
    status,
    state: context.state.toJSON(),
    steps: context.steps.map(({ status, attempts, error }) => ({ status, attempts, error })),
  });
  let compared = 0;
  for (const { before, mail, circumstances } of turns) {
    const { reports, inbox, commands, journal } = mail;
    const pieces = [
      ...reports.map((report) => ({ reports: [report] })),
      ...inbox.map((message) => ({ inbox: [message] })),
      ...commands.map((command) => ({ commands: [command] })),
    ];
    // A step whose wait has ended stays open until the end of its turn, so a kill or a cancel in that turn still stops it.
    if (pieces.length < 2 || commands.some(({ type }) => type === 'kill' || type === 'cancel')) continue;
    const after = (run, piece) => decide(run, { ...noMail, journal, ...piece }, circumstances).plan.after;
    expect(endOf(pieces.reduce(after, before))).toEqual(endOf(after(before, mail)));
    compared++;
  }
  expect(compared).toBeGreaterThan(100);
});
