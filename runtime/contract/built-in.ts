import type { Seed } from '../../db/seeds.ts';

/** A template that every workspace has. */
export interface BuiltInTemplate {
  /** Its `stamp`, without the cost of parsing it. */
  stamp(): string;
  /** Its file's text. */
  text(): string;
  load(): Seed;
  /** Its schedule is on at first, and again whenever it is seeded. Any other starts off. */
  keepsSchedule: boolean;
}
