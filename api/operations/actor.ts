import { z } from 'zod';
import { isName } from '../../runtime/names.ts';

/** The name of the person for whom the library acts. A route fills it in with its caller's name. */
export const actorField = z
  .string()
  .refine(isName, 'Expected a name of 1 to 200 characters with no control character')
  .optional();
