import { z } from 'zod';
import { spacesPlugin } from '../../../bodies/spaces/plugin.ts';
import { method } from './method.ts';

export const checkoutMethods = {
  findRepo: method(z.strictObject({ name: z.string() }), async ({ name }, { workspace }, node) => {
    const { id, url, fullName } = await node.settings.plugins.servicesOf(spacesPlugin).repos.require(workspace, name);
    return { id, url, fullName };
  }),
};
