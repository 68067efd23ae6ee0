import { createHash } from 'node:crypto';
import type { ArtifactFile } from '../../machines/artifact.ts';
import { RunchartError } from '../../machines/errors.ts';

/**
 * Passes a file's content on, and throws unless it has the expected size and checksum. The last chunk is held back
 * until then, so a reader that knows the size never takes a wrong file for a whole one.
 */
export async function* verified(
  content: AsyncIterable<Uint8Array>,
  { path, bytes, sha256 }: Omit<ArtifactFile, 'mode'>,
): AsyncGenerator<Uint8Array> {
  const hash = createHash('sha256');
  let count = 0;
  let held: Uint8Array | undefined;
  for await (const chunk of content) {
    if (chunk.length === 0) continue;
    count += chunk.length;
    if (count > bytes) break;
    hash.update(chunk);
    if (held) yield held;
    held = chunk;
  }
  if (count !== bytes || hash.digest('hex') !== sha256) {
    throw new RunchartError(
      'conflict',
      `${JSON.stringify(path)} does not match its checksum: it has changed or is damaged`,
    );
  }
  if (held) yield held;
}
