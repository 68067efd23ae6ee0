import type { Seed } from '../../db/seeds.ts';

/** A template that every workspace has. */
export interface BuiltInTemplate {
  /** Gives the hash of the template's file, without parsing it. */
  stamp(): string;
  /** Gives the text of the template's file. */
  text(): string;
  load(): Seed;
  /** If true, its schedule is enabled whenever it is seeded. Otherwise its schedule starts disabled. */
  keepsSchedule: boolean;
}
