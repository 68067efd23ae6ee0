import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { findArtifact, findUploads, insertUpload, listFiles, markFinished } from '../../db/artifacts.ts';
import type { Database } from '../../db/database.ts';
import { type ArtifactFile, pathProblem } from '../../machines/artifact.ts';
import type { RunKey } from '../../machines/commit.ts';
import { issuesInWords, noSuch, RunchartError } from '../../machines/errors.ts';
import { type Limits, overLimit } from '../../machines/limits.ts';
import { safeParse } from '../../machines/safe-parse.ts';
import { verified } from '../contract/checksum.ts';
import type { Stores } from './stores.ts';

const fileSchema = z.strictObject({
  path: z.string().superRefine((path, check) => {
    const problem = pathProblem(path);
    if (problem) check.addIssue({ code: 'custom', message: `${JSON.stringify(path.slice(0, 200))} ${problem}` });
  }),
  bytes: z.int().min(0),
  sha256: z.string().regex(/^[0-9a-f]{64}$/),
  mode: z.int().min(0).max(0o777),
});

const filesSchema = z
  .array(fileSchema)
  .min(1)
  .refine((files) => new Set(files.map(({ path }) => path)).size === files.length, 'Two files have one path')
  .refine((files) => {
    const sizes = new Map(files.map(({ sha256, bytes }) => [sha256, bytes]));
    return files.every(({ sha256, bytes }) => sizes.get(sha256) === bytes);
  }, 'Two files have one checksum, and differ in size');

interface WriterParts {
  database: Database;
  limits: Limits;
  stores: Stores;
}

/** Takes the uploads of one attempt. They may come from another machine, so it trusts no path, size or checksum. */
export class UploadWriter {
  readonly #parts: WriterParts;
  readonly #run: RunKey;
  readonly #writer: string;

  constructor(parts: WriterParts, run: RunKey, writer: string) {
    this.#parts = parts;
    this.#run = run;
    this.#writer = writer;
  }

  async begin(given: readonly ArtifactFile[]): Promise<string> {
    const { database, limits, stores } = this.#parts;
    if (given?.length > limits.artifactFiles)
      throw new RunchartError('limit', overLimit('The number of artifacts', 'artifactFiles', limits));
    const { data: files, error } = safeParse(filesSchema, given);
    if (error) throw new RunchartError('invalid-input', issuesInWords(error, ['files']));
    if (files.reduce((total, { bytes }) => total + bytes, 0) > limits.artifactBytes)
      throw new RunchartError('limit', overLimit('The size of the artifacts', 'artifactBytes', limits));
    // The row comes before any content, so that what an interrupted upload leaves is deleted with its run.
    const upload = { id: randomUUID(), writer: this.#writer, location: stores.locations[0] };
    if (await database.transaction((orm) => insertUpload(orm, this.#run, upload, files))) return upload.id;
    throw noSuch('run', this.#run.id);
  }

  async write(uploadId: string, index: number, content: AsyncIterable<Uint8Array>): Promise<void> {
    const { database, stores } = this.#parts;
    const isWellFormed = z.tuple([z.uuid(), z.int32()]).safeParse([uploadId, index]).success;
    const found = isWellFormed ? await findArtifact(database.orm, this.#run, uploadId, index) : undefined;
    if (found?.uploads.writer !== this.#writer) throw noSuchUpload();
    const { uploads: upload, artifacts: file } = found;
    const store = await stores.at(upload.location);
    await store.write(upload.id, file.sha256, verified(content, file), file.bytes);
  }

  async finish(uploadId: string): Promise<void> {
    const { database, stores } = this.#parts;
    const [upload] = z.uuid().safeParse(uploadId).success ? await findUploads(database.orm, this.#run, [uploadId]) : [];
    if (upload?.writer === null) return;
    if (upload?.writer !== this.#writer) throw noSuchUpload();
    const stored = new Set(await (await stores.at(upload.location)).finish(upload.id));
    const files = await listFiles(database.orm, this.#run.workspace, [upload.id]);
    const missing = files.find(({ sha256 }) => !stored.has(sha256));
    if (missing) throw new RunchartError('conflict', `The content of ${JSON.stringify(missing.path)} is not stored`);
    await markFinished(database.orm, this.#run, upload.id);
  }
}

function noSuchUpload(): RunchartError {
  return new RunchartError('not-found', 'This attempt has no such unfinished upload');
}
