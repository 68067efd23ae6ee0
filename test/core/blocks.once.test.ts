import { expect, test } from 'vitest';
import { BlockHistory } from './block-history.ts';

const count = Number(process.env.RUNCHART_TEST_HISTORIES ?? 200);

test(
  'blocks, loops, handlers, conditions and gates do what the planner says, after every move',
  () => {
    const histories = Array.from({ length: count }, (_, index) => new BlockHistory(100 + index).play(40));
    expect(histories.filter(({ planner }) => planner.hasRaced).length).toBeLessThan(count / 10);

    const moves = histories.flatMap((history) => history.moves).join('\n');
    const kinds = [
      'retry',
      'fork from s',
      'cancel\ncancel',
      'kill',
      'deadline',
      'rejected',
      'interrupted',
      'terminal',
      '][1]',
    ];
    expect(kinds.filter((kind) => !moves.includes(kind))).toEqual([]);
  },
  count * 2000,
);
