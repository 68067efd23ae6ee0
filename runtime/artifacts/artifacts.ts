import { posix } from 'node:path';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { findArtifact, findUploads, listFiles } from '../../db/artifacts.ts';
import type { Database } from '../../db/database.ts';
import { type Artifact, addressOfUpload, type Upload } from '../../machines/artifact.ts';
import type { RunKey } from '../../machines/commit.ts';
import { noSuch, RunchartError } from '../../machines/errors.ts';
import type { CallArtifacts } from '../call/artifacts/call-artifacts.ts';
import { verified } from '../contract/checksum.ts';
import type { Lifecycle } from '../lifecycle.ts';
import { asRefusal } from '../refusals.ts';
import type { Settings } from '../settings.ts';
import { Cleaner } from './cleaner.ts';
import { Stores } from './stores.ts';
import { UploadWriter } from './upload-writer.ts';

const maxDeleteWaitMs = 2000;

/** This names the attempt that a call belongs to. `step` is the step's id. */
export interface ArtifactCaller {
  workspace: string;
  runId: string;
  step: string;
  frame: string;
  attempt: number;
}

/** An artifact's id is its upload's id and its position there. */
export function parseArtifactId(id: string): { uploadId: string; position: number } | undefined {
  const [, uploadId = '', position] = /^(.{36})-(\d{1,9})$/.exec(id) ?? [];
  return z.uuid().safeParse(uploadId).success ? { uploadId, position: Number(position) } : undefined;
}

/** The node's side of artifacts: their rows and their content. The run's snapshot says which uploads count. */
export class Artifacts {
  readonly #database: Database;
  readonly #settings: Settings;
  readonly #stores: Stores;
  readonly #cleaner: Cleaner;

  constructor({ database, settings, lifecycle }: { database: Database; settings: Settings; lifecycle: Lifecycle }) {
    this.#database = database;
    this.#settings = settings;
    this.#stores = new Stores(settings);
    this.#cleaner = new Cleaner({ database, lifecycle, stores: this.#stores });
  }

  /** Gives a call its storage. That reaches only the call's run, and checks all that it is given. */
  ofCall({ workspace, runId, step, frame, attempt }: ArtifactCaller): CallArtifacts {
    const run = { workspace, id: runId };
    const writer = (): UploadWriter =>
      new UploadWriter(
        { database: this.#database, limits: this.#settings.limits, stores: this.#stores },
        run,
        JSON.stringify([step, frame, attempt]),
      );
    return {
      begin: (files) => writer().begin(files).catch(refuse),
      write: (uploadId, index, content) => writer().write(uploadId, index, content).catch(refuse),
      finish: (uploadId) => writer().finish(uploadId).catch(refuse),
      list: (uploads, path) => this.list(run, uploads, { path }).catch(refuse),
      open: (id) => this.open(run, id).then(({ content }) => content, refuse),
    };
  }

  /** Lists the files of these uploads, in their order. It throws unless each is a finished upload of the run. */
  async list(run: RunKey, uploads: readonly Upload[], query: Parameters<typeof listFiles>[3]): Promise<Artifact[]> {
    const { orm } = this.#database;
    const byId = new Map(uploads.map((upload) => [upload.id, upload]));
    const ids = [...byId.keys()];
    const rows = z.array(z.uuid()).safeParse(ids).success ? await findUploads(orm, run, ids) : [];
    if (rows.filter(({ writer }) => writer === null).length < ids.length) {
      throw new RunchartError('not-found', 'The run names artifacts that are not stored');
    }
    return (await listFiles(orm, run.workspace, ids, query)).map(
      ({ uploadId, position, path, bytes, sha256, mode }) => {
        const upload = byId.get(uploadId) as Upload;
        const address = addressOfUpload(upload);
        return { id: `${uploadId}-${position}`, stepId: upload.stepId, address, path, bytes, sha256, mode };
      },
    );
  }

  /** Opens an artifact. Its content fails before its last byte unless it matches its checksum. */
  async open(run: RunKey, id: string): Promise<{ name: string; bytes: number; content: Readable }> {
    const key = parseArtifactId(id);
    const found = key && (await findArtifact(this.#database.orm, run, key.uploadId, key.position));
    if (!found || found.uploads.writer !== null) throw noSuch('artifact', id);
    const { uploads: upload, artifacts: file } = found;
    const stored = await (await this.#stores.at(upload.location)).read(upload.id, file.sha256);
    if (!stored) {
      const place = upload.location === 'folder' ? "this node's home. Several nodes need S3" : upload.location;
      throw new RunchartError('not-found', `The content of ${JSON.stringify(file.path)} is not in ${place}`);
    }
    // `verified` reports a failure of the stored stream, but only listens once it is read.
    stored.on('error', () => {});
    const content = Readable.from(verified(stored, file), { objectMode: false });
    return {
      name: posix.basename(file.path),
      bytes: file.bytes,
      content: content.once('close', () => stored.destroy()),
    };
  }

  /**
   * Deletes the artifacts of the runs that are gone. It never rejects, and waits only a moment for a slow storage.
   * Whatever is left is deleted in the background, or by a later call.
   */
  deleteUnused(): Promise<void> {
    return Promise.race([this.#cleaner.clean(), sleep(maxDeleteWaitMs, undefined, { ref: false })]);
  }

  async close(): Promise<void> {
    await this.#stores.close();
    await this.#cleaner.stop();
  }
}

function refuse(error: unknown): never {
  throw asRefusal(error);
}
