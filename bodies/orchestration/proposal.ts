import { z } from 'zod';
import type { JsonSchema } from '../plugin-api.ts';
import { rolePrefix, spaceModes } from '../plugin-api.ts';
import type { Proposal, Role } from './values.ts';

const maxSubTickets = 100;
const name = z.string().min(1).max(200);
const prose = z.string().regex(/\S/, 'Expected some text').max(100_000);
// The schema itself is checked when the generated template is validated.
const jsonSchema = z.record(z.string(), z.unknown()) as z.ZodType<JsonSchema>;

/** A key becomes part of step ids and of a placeholder, which limits its characters. */
const key = z.string().regex(/^[\w-]{1,60}$/, 'Expected 1 to 60 letters, digits, "_" or "-"');

export const proposalFields = {
  goal: prose,
  roles: z
    .array(z.strictObject({ name, agentId: name.optional(), instructions: prose.optional() }))
    .min(1)
    .max(maxSubTickets),
  subTickets: z
    .array(
      z.strictObject({
        key,
        title: z.string().min(1).max(500),
        body: prose.optional(),
        role: name,
        dependsOn: z.array(key).max(maxSubTickets).optional(),
        schema: jsonSchema.optional(),
      }),
    )
    .min(1)
    .max(maxSubTickets),
  synthesis: z.strictObject({ prompt: prose, schema: jsonSchema.optional(), role: name.optional() }),
  maxCostCents: z.number().positive().optional(),
  repoIds: z.array(z.string().min(1).max(500)).max(100).optional(),
  mode: z.enum(spaceModes).optional(),
};

export const outputKeyOf = (subTicket: string): string => `out_${subTicket}`;
export const agentOf = (role: Role): string => role.agentId ?? `${rolePrefix}${role.name}`;

/** Returns the role with this name, or the first role if no name is given. */
export function roleNamed({ roles }: Proposal, wanted: string | undefined): Role {
  return roles.find((role) => wanted === undefined || role.name === wanted) as Role;
}

/** Lists the inconsistencies between the parts of a proposal whose shape is already valid. */
export function problemsOf({ roles, subTickets, synthesis }: Proposal): string[] {
  const names = roles.map((role) => role.name);
  const keys = subTickets.map((subTicket) => subTicket.key);
  const problems = [
    ...repeated(names).map((each) => `Two roles are named "${each}"`),
    ...repeated(keys).map((each) => `Two sub-tickets have the key "${each}"`),
  ];
  const checkRole = (subject: string, role: string | undefined): void => {
    if (role === undefined || names.includes(role)) return;
    problems.push(`${subject} has the unknown role "${role}" (there are: ${names.join(', ')})`);
  };
  for (const { key, role, dependsOn = [] } of subTickets) {
    checkRole(`The sub-ticket "${key}"`, role);
    const unknown = dependsOn.filter((other) => !keys.includes(other));
    problems.push(...unknown.map((other) => `The sub-ticket "${key}" depends on the unknown sub-ticket "${other}"`));
  }
  checkRole('The synthesis', synthesis.role);
  const cycle = cycleIn(new Map(subTickets.map(({ key, dependsOn = [] }) => [key, dependsOn])));
  if (cycle) problems.push(`The sub-tickets depend on each other in a cycle: ${cycle.join(' > ')}`);
  return problems;
}

function repeated(texts: string[]): string[] {
  return [...new Set(texts.filter((text, at) => texts.indexOf(text) < at))];
}

function cycleIn(dependencies: ReadonlyMap<string, string[]>): string[] | undefined {
  const seen = new Set<string>();
  const search = (keys: Iterable<string>, path: string[]): string[] | undefined => {
    for (const each of keys) {
      if (path.includes(each)) return [...path.slice(path.indexOf(each)), each];
      if (seen.has(each)) continue;
      seen.add(each);
      const cycle = search(dependencies.get(each) ?? [], [...path, each]);
      if (cycle) return cycle;
    }
    return undefined;
  };
  return search(dependencies.keys(), []);
}
