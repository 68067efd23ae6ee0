export const channels = ['me', 'them'] as const;
export type Channel = (typeof channels)[number];

export const tracks = [...channels, 'playback'] as const;
export type Track = (typeof tracks)[number];
export type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** A stretch of speech. Its times count from the start of the recording. */
export interface Segment {
  channel: Channel;
  startMs: number;
  endMs: number;
  text: string;
}

/** `speaker` is a speaker's label, or null where only the channel is known. */
export interface Turn extends Segment {
  speaker: string | null;
}

export interface Transcript {
  /** The text has a line for each turn: `[MM:SS] Name: text`. */
  text: string;
  turns: (Turn & { name: string })[];
}
