import { z } from 'zod';
import { anyObject } from '../../runtime/contract/schemas.ts';

export const fullFormSchema = z.looseObject({ id: z.string(), name: z.string(), steps: z.array(anyObject) });
export const templateSchema = fullFormSchema
  .extend({ version: z.int(), isEnabled: z.boolean() })
  .meta({ id: 'Template' });

/** A template in either format goes to the engine as text, so that its issues have lines and columns. */
export const templateMediaTypes = ['application/yaml', 'application/json'];
