import { RunchartError } from '../machines/errors.ts';
import { type JsonObject, own } from '../machines/json.ts';
import type { PipelineDefinition } from '../machines/template/model.ts';
import type { Plugins } from './plugins.ts';

/** Says whether a start has to wait for `resolveInputs`. Most do not. */
export function hasInputsToResolve(plugins: Plugins, { inputs }: PipelineDefinition): boolean {
  return inputs.some(({ type }) => plugins.inputTypes.has(type));
}

/**
 * Adds the keys that inputs of a plugin's type stand for. Of two such inputs the first decides. A key that the caller
 * gave is replaced, unless it is another declared input or there is only empty text to put in its place.
 */
export async function resolveInputs(
  plugins: Plugins,
  workspace: string,
  { inputs }: PipelineDefinition,
  input: JsonObject,
): Promise<JsonObject> {
  const resolved = new Map(Object.entries(input));
  for (const { key, type } of inputs.toReversed()) {
    const resolve = plugins.inputTypes.get(type);
    const name = own(input, key);
    if (!resolve || typeof name !== 'string') continue;
    const added = await resolve(workspace, name).catch((cause) => {
      if (!(cause instanceof RunchartError && cause.code === 'not-found')) throw cause;
      throw new RunchartError('invalid-input', `The input "${key}" is wrong. ${cause.message}`, { cause });
    });
    for (const [addedKey, value] of Object.entries(added)) {
      const isOtherInput = addedKey !== key && inputs.some((other) => other.key === addedKey);
      if (!Object.hasOwn(input, addedKey) || (value !== '' && !isOtherInput)) resolved.set(addedKey, value);
    }
  }
  return Object.fromEntries(resolved);
}
