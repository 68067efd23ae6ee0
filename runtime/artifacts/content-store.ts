import type { Readable } from 'node:stream';

/** Holds the content of artifacts. Within an upload, a file's name is its checksum. */
export interface ContentStore {
  /** Uploads are stored with this, so that they are found after the engine's options have changed. */
  readonly location: string;
  /** Stores the whole content, or nothing if `content` throws. */
  write(uploadId: string, name: string, content: AsyncIterable<Uint8Array>, bytes: number): Promise<void>;
  /** Makes what has been written durable, and lists its names. */
  finish(uploadId: string): Promise<string[]>;
  /** Gives undefined if there is no such file. */
  read(uploadId: string, name: string): Promise<Readable | undefined>;
  delete(uploadId: string): Promise<void>;
  close?(): void;
}
