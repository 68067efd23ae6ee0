/**
 * Says whether a number is a multiple of a unit as both are written in decimal. Dividing 19.99 by 0.01 does not give a
 * whole number in binary, so the quotient may be off by as much as rounding the two numbers and the division can cause.
 */
export function isMultipleOf(value: number, unit: number): boolean {
  if (Number.isInteger(unit)) return value % unit === 0;
  const quotient = value / unit;
  return Math.abs(quotient - Math.round(quotient)) <= 2 * Number.EPSILON * Math.abs(quotient);
}
