import { z } from 'zod';
import type { BodyContext } from '../../plugin-api.ts';
import { type Body, defineBody, RunchartError, readShaped, readValue, StepResult, someText } from '../../plugin-api.ts';
import type { KeyedMeeting, Meetings } from '../meetings.ts';
import { readTranscript, type Span, spanSchema } from '../transcript.ts';

interface MeetingStep {
  description: string;
  /** The step reads these keys besides `meeting_id`. */
  reads?: string[];
  writes?: string[];
  /** Does the step's work, and returns the state that it writes. */
  run(ctx: BodyContext, meetings: Meetings, meeting: KeyedMeeting): Promise<Record<string, unknown>> | Promise<void>;
}

/** Builds a body that works on the meeting that `meeting_id` names. */
export function meetingStep({ description, reads = [], writes, run }: MeetingStep): (meetings: () => Meetings) => Body {
  return (meetings) =>
    defineBody({
      description,
      writes,
      reads: ['meeting_id', ...reads],
      config: z.object({ extras: z.object({}) }),
      async run(ctx) {
        try {
          const meeting = await meetings().require(ctx.workspaceId, readValue(ctx, 'meeting_id', someText));
          return StepResult.ok({ mutatedState: (await run(ctx, meetings(), meeting)) ?? {} });
        } catch (error) {
          // A retry would not help with a value that is missing or malformed.
          if (!(error instanceof RunchartError && ['not-found', 'invalid-input'].includes(error.code))) throw error;
          return StepResult.failed(error.message, { retry: false });
        }
      },
    });
}

export function readSpans(ctx: BodyContext): Span[] {
  return (ctx.read('diarization_spans') ?? null) === null
    ? []
    : readShaped(ctx, 'diarization_spans', z.array(spanSchema));
}

/** Returns the run's transcript unchanged. A run that was started by hand has none, and gets the meeting's. */
export async function unchangedTranscript(ctx: BodyContext, { orm }: Meetings, { key }: KeyedMeeting): Promise<string> {
  const given = ctx.read('transcript');
  return typeof given === 'string' && given !== '' ? given : (await readTranscript(orm, key)).text;
}
