import { z } from 'zod';
import type { Orm } from '../plugin-api.ts';
import { findTurns, listSegments, type MeetingKey } from './queries/meetings.ts';
import { listSpeakers, type SpeakerRow } from './queries/voices.ts';
import { channels, type Segment, type Transcript, type Turn } from './values.ts';

const maxPauseMs = 2000;
const channelNames = { me: 'Me', them: 'Them' };

export const milliseconds = z.int32().min(0);
export const endsAfterStart = [
  ({ startMs, endMs }: { startMs: number; endMs: number }): boolean => endMs >= startMs,
  { path: ['endMs'], message: 'It must not be before startMs' },
] satisfies [unknown, unknown];

/** Labels are stored as plain text and indexed. */
export const speakerLabel = z.string().regex(/^[^\p{Cc}\p{Cs}]{1,200}$/u, 'Expected 1 to 200 characters on one line');

/** A span says when one speaker spoke. Without a channel, it applies to both channels. */
export const spanSchema = z
  .object({ speaker: speakerLabel, startMs: milliseconds, endMs: milliseconds, channel: z.enum(channels).nullish() })
  .refine(...endsAfterStart);
export type Span = z.infer<typeof spanSchema>;

/** Gives each segment the speaker who overlaps it longest, over all of that speaker's spans. */
export function labelled(segments: readonly Segment[], spans: readonly Span[]): Turn[] {
  return segments.map((segment) => {
    const overlaps = new Map<string, number>();
    // A segment with no length still lies in a span.
    const endMs = Math.max(segment.endMs, segment.startMs + 1);
    for (const span of spans) {
      const overlap = Math.min(span.endMs, endMs) - Math.max(span.startMs, segment.startMs);
      if (overlap <= 0 || (span.channel ?? segment.channel) !== segment.channel) continue;
      overlaps.set(span.speaker, (overlaps.get(span.speaker) ?? 0) + overlap);
    }
    return { ...segment, speaker: [...overlaps].sort((a, b) => b[1] - a[1])[0]?.[0] ?? null };
  });
}

/** Joins a speaker's fragments, unless there is a long pause or someone else speaks between them. */
export function merged(fragments: readonly Turn[]): Turn[] {
  const turns: Turn[] = [];
  for (const next of fragments) {
    const turn = turns.at(-1);
    if (turn?.speaker === next.speaker && turn.channel === next.channel && next.startMs - turn.endMs <= maxPauseMs) {
      turn.text = `${turn.text.trimEnd()} ${next.text.trimStart()}`;
      turn.endMs = Math.max(turn.endMs, next.endMs);
    } else turns.push({ ...next });
  }
  return turns;
}

function transcriptOf(unnamed: readonly Turn[], speakers: readonly SpeakerRow[]): Transcript {
  const names = new Map<string | null, string | null>(speakers.map(({ label, name }) => [label, name]));
  const turns = unnamed.map((turn) => ({
    ...turn,
    name: names.get(turn.speaker) ?? turn.speaker ?? channelNames[turn.channel],
  }));
  // A line break in what someone said must not look like another speaker's line.
  const lines = turns.map(({ startMs, name, text }) =>
    `[${clock(startMs)}] ${name}: ${text}`.replace(/\s+/g, ' ').trim(),
  );
  return { text: lines.join('\n'), turns };
}

/** Reads the stored turns, or the segments if there are no turns yet. Given spans, it labels the segments with them. */
export async function readTranscript(orm: Orm, key: MeetingKey, spans: readonly Span[] = []): Promise<Transcript> {
  const stored = spans.length === 0 ? await findTurns(orm, key) : undefined;
  return transcriptOf(stored ?? labelled(await listSegments(orm, key), spans), await listSpeakers(orm, key));
}

function clock(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  return [Math.floor(seconds / 60), seconds % 60].map((part) => String(part).padStart(2, '0')).join(':');
}
