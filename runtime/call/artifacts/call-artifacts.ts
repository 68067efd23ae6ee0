import type { Readable } from 'node:stream';
import type { Artifact, ArtifactFile, Upload } from '../../../machines/artifact.ts';

/**
 * The storage of artifacts, as one call sees it. Its methods take and give only JSON and streams of bytes, so they can
 * cross a network, and each may be called again. An error with the code `storage-unavailable`, `database-unavailable`
 * or `engine-closed`, from a method or from a stream that it gave, means that the same request may work later.
 */
export interface CallArtifacts {
  /** Declares the files of an upload, and gives its id. The upload counts only once a committed result names it. */
  begin(files: readonly ArtifactFile[]): Promise<string>;
  /** Stores the content of the file at this position of the declaration. It is refused unless it matches. */
  write(uploadId: string, index: number, content: Readable): Promise<void>;
  /** Makes sure that all the files of the upload are stored. */
  finish(uploadId: string): Promise<void>;
  /** Lists the files of these uploads of the run, or only those with one path. */
  list(uploads: readonly Upload[], path?: string): Promise<Artifact[]>;
  open(artifactId: string): Promise<Readable>;
}
