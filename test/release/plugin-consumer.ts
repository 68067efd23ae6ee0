// A user's plugin, for the compiler alone. What compiles here must go on compiling.
import { createEngine } from 'runchart';
import { defineBody, defineOperation, definePlugin, type OperationContext, StepResult } from 'runchart/plugin';
import { ticketsPlugin } from 'runchart/plugins/tickets';
import { z } from 'zod';

const addToCount = defineOperation({
  name: 'addToCount',
  summary: 'Add to the count',
  scope: 'run',
  input: z.strictObject({ amount: z.number() }),
  positional: ['amount'],
  handler: ({ amount }, { service }: OperationContext<{ count: number }>) => service.count + amount,
});

const counter = definePlugin({
  name: 'counter',
  requires: [ticketsPlugin],
  options: z.object({ from: z.number().default(0) }),
  open: (_host, { from }) => ({ services: { count: from } }),
  bodies: (services) => ({
    'counter.next': defineBody({ run: () => StepResult.ok({ mutatedState: { count: ++services().count } }) }),
  }),
  operations: [addToCount],
});

// @ts-expect-error The options are typed from their schema.
counter.with({ from: 'one' });
const engine = await createEngine({
  plugins: [counter.with({ from: 1 }), definePlugin({ name: 'empty' })],
  catalogue: [],
});
const counts: number[] = [await engine.addToCount(1), await engine.workspace('other').addToCount(2)];
// @ts-expect-error The method is typed from its operation.
await engine.addToCount('one');
// @ts-expect-error No plugin has this method.
await engine.subtractFromCount(counts[0]);
