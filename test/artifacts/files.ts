import { createHash } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { freshFolder } from '../support/index.ts';

export const sha256 = (content) => createHash('sha256').update(content).digest('hex');

/** Each of a run's artifacts as `address path=content`. */
export async function stored(ws, runId) {
  const { items } = await ws.listArtifacts(runId, { limit: 1000 });
  const read = async ({ id }) => (await text((await ws.readArtifact(runId, id)).content)).trim();
  return Promise.all(items.map(async (each) => `${each.address} ${each.path}=${await read(each)}`));
}

/** A step that restores into an empty folder, and gives each file there as `path:content`. */
export function reader(id, restore, fields = {}) {
  return { id, restore, cwd: freshFolder(), run: 'grep -rs . | sort || true', outputKey: id, ...fields };
}
