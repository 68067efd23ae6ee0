import { customType, pgSchema, timestamp } from 'drizzle-orm/pg-core';

export const runchart = pgSchema('runchart');

/**
 * This column type stores JSON as text, which holds any value exactly. `jsonb` refuses NUL and lone surrogates, and
 * reorders keys.
 */
export const jsonText = customType<{ data: unknown; driverData: string }>({
  dataType: () => 'text',
  toDriver: (value) => JSON.stringify(value),
  fromDriver: (text) => JSON.parse(text),
});

export const instant = (name: string) => timestamp(name, { withTimezone: true, precision: 3 });
