import { z } from 'zod';
import type { Caller } from '../../runtime/contract/caller.ts';
import type { Person } from '../../runtime/core/messages.ts';
import { isName } from '../../runtime/names.ts';

/** The name of the person for whom the library acts. A route fills it in with its caller's name. */
export const actorField = z
  .string()
  .refine(isName, 'Expected a name of 1 to 200 characters with no control character')
  .optional();

/** The library's caller says who acts, and which groups they are in. */
export const personFields = { actor: actorField, groups: z.array(z.string()).optional() };

/** Gives the person for whom a call is made. Over HTTP that is its caller, whatever the request says. */
export function personOf(input: { actor?: string; groups?: string[] }, caller: Caller | undefined): Person | undefined {
  if (caller) return caller.isAdminToken ? undefined : { name: caller.name, groups: caller.groups ?? [] };
  return input.actor === undefined ? undefined : { name: input.actor, groups: input.groups ?? [] };
}
