import { expect, onTestFinished, test, vi } from 'vitest';
import { CostMeter } from '../../machines/expression/cost.ts';
import { pass, useEngine } from '../support/index.ts';

const host = useEngine();

test('other work gets its turn between the filters of the triggers that one event reaches', async () => {
  const on = [{ event: 'Ping', if: 'text.matches("^a")' }];
  for (let count = 0; count < 5; count++) await host.save({ on, steps: [pass('a')] });
  const order: string[] = [];
  const spy = vi.spyOn(CostMeter.prototype, 'chargeMatch').mockImplementation(() => {
    order.push('filter');
    setImmediate(() => order.push('other'));
  });
  onTestFinished(() => spy.mockRestore());
  await host.ws.publish({ type: 'Ping', data: { text: 'b' } });
  expect(order.join(' ')).toContain(Array(5).fill('filter').join(' other '));
});
