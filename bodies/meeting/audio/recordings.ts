import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, open, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type Limits, overLimit, RunchartError } from '../../plugin-api.ts';
import { type Bytes, type Channel, channels, type Track } from '../values.ts';
import { mix } from './mix.ts';
import { MonoReader } from './mono-reader.ts';
import { readLayout } from './wav.ts';

const subjectOf = (track: Track): string => `The audio "${track}"`;

/** Stores the meetings' WAV files in `<home>/meetings/<id>/`. */
export class Recordings {
  readonly #folder: string;
  readonly #limits: Limits;

  constructor(home: string, limits: Limits) {
    this.#folder = join(home, 'meetings');
    this.#limits = limits;
  }

  /** Returns the file's path, or null if there is no such file. */
  find(meetingId: string, track: Track): string | null {
    const path = this.#pathOf(meetingId, track);
    return existsSync(path) ? path : null;
  }

  /** Opens a track. The caller must close it. */
  read(meetingId: string, channel: Channel): Promise<MonoReader> {
    return MonoReader.open(this.#pathOf(meetingId, channel), subjectOf(channel));
  }

  /** Replaces a channel's audio, and deletes the playback that was mixed from the old audio. */
  async put(meetingId: string, channel: Channel, bytes: Bytes): Promise<void> {
    await this.#write(meetingId, channel, this.#withinLimit(bytes));
    await rm(this.#pathOf(meetingId, 'playback'), { force: true });
  }

  /** Mixes the channels into the playback. It returns false if there is no audio. */
  async assemble(meetingId: string, signal: AbortSignal): Promise<boolean> {
    const sources: MonoReader[] = [];
    try {
      for (const channel of channels) {
        if (this.find(meetingId, channel)) sources.push(await this.read(meetingId, channel));
      }
      if (sources.length > 0) await this.#write(meetingId, 'playback', mix(sources), signal);
      return sources.length > 0;
    } finally {
      await Promise.all(sources.map((source) => source.close()));
    }
  }

  remove(meetingId: string): Promise<void> {
    return rm(join(this.#folder, meetingId), { recursive: true, force: true });
  }

  #pathOf(meetingId: string, track: Track): string {
    return join(this.#folder, meetingId, `${track}.wav`);
  }

  /** An existing file stays until the new one is whole, valid and on disk. */
  async #write(meetingId: string, track: Track, bytes: Bytes, signal?: AbortSignal): Promise<void> {
    const path = this.#pathOf(meetingId, track);
    const partial = `${path}.${randomUUID()}.partial`;
    await mkdir(dirname(path), { recursive: true });
    const file = await open(partial, 'w+');
    try {
      for await (const piece of bytes) await file.appendFile(piece, { signal });
      await readLayout(file, subjectOf(track));
      await file.sync();
      await rename(partial, path);
    } finally {
      await file.close();
      await rm(partial, { force: true });
    }
  }

  async *#withinLimit(bytes: Bytes): AsyncGenerator<Uint8Array> {
    let size = 0;
    for await (const piece of bytes) {
      size += piece.length;
      if (size > this.#limits.audioBytes) {
        throw new RunchartError('limit', overLimit('The audio', 'audioBytes', this.#limits));
      }
      yield piece;
    }
  }
}
