// A meeting's transcript and its lists are each read whole, so their sizes are bounded when they grow.
import { sql } from 'drizzle-orm';
import { type Orm, RunchartError } from '../../plugin-api.ts';
import { meetingActionItems, meetingDecisions, meetingSegments, meetingSpeakers } from '../tables.ts';
import { inMeeting, type MeetingKey } from './meetings.ts';

/** A row takes about this much memory besides its text. */
const bytesPerRow = 100;

const parts = {
  transcript: { table: meetingSegments, column: meetingSegments.text, noun: 'transcript', maxMiB: 16 },
  actionItems: { table: meetingActionItems, column: meetingActionItems.text, noun: 'action items', maxMiB: 4 },
  decisions: { table: meetingDecisions, column: meetingDecisions.text, noun: 'decisions', maxMiB: 4 },
  speakers: { table: meetingSpeakers, column: meetingSpeakers.embedding, noun: 'speakers', maxMiB: 4 },
};

/** Call this after a write, in its transaction, which the refusal rolls back. */
export async function refuseIfTooLarge(orm: Orm, key: MeetingKey, part: keyof typeof parts): Promise<void> {
  const { table, column, noun, maxMiB } = parts[part];
  const bytes = sql`sum(coalesce(octet_length(${column}::text), 0) + ${sql.raw(String(bytesPerRow))})`.mapWith(Number);
  const [size] = await orm.select({ bytes }).from(table).where(inMeeting(table, key));
  if ((size?.bytes ?? 0) <= maxMiB * 2 ** 20) return;
  throw new RunchartError('limit', `This would take the meeting's ${noun} over the limit of ${maxMiB} MiB`);
}
