import { z } from 'zod';
import type { Json } from '../../machines/json.ts';
import { storedName } from '../../machines/template/schema.ts';
import { defineBody } from '../../runtime/contract/body.ts';
import { StepResult } from '../../runtime/contract/step-result.ts';
import { recordOf, scalar } from '../config-fields.ts';

const matchValue = scalar.nullable();

export const waitForEvent = defineBody({
  description: "Waits for an event. The event's data is the step's output.",
  config: z.object({
    extras: z.object({
      eventType: storedName.describe('The type of the event.'),
      match: recordOf(z.union([matchValue, z.array(matchValue)], { error: 'expected a value or a list of values' }))
        .nullish()
        .describe("Maps a dotted path in the event's data to the value, or one of the values, that it must have."),
    }),
  }),
  waits: true,
  renders: ({ extras }) =>
    Object.values(extras.match ?? {})
      .flat()
      .filter((value) => typeof value === 'string'),
  run({ config: { extras }, render }) {
    if (!extras.match) return StepResult.suspendUntilEvent(extras.eventType);
    const renderValue = (value: Json): Json => {
      if (Array.isArray(value)) return value.map(renderValue);
      return typeof value === 'string' ? render(value) : value;
    };
    const match = Object.fromEntries(Object.entries(extras.match).map(([path, value]) => [path, renderValue(value)]));
    return StepResult.suspendUntilEvent(extras.eventType, { match });
  },
});
