import type { MethodsOf } from '../../plugin-api.ts';
import type { MeetingMethods } from '../methods.ts';
import { itemOperations } from './items.ts';
import { recordOperations } from './meetings.ts';
import { recordingOperations } from './recording.ts';
import { voiceOperations } from './voices.ts';

export const meetingOperations = [...recordOperations, ...recordingOperations, ...voiceOperations, ...itemOperations];

// The compiler holds the operations to the methods' released types.
true satisfies MethodsOf<typeof meetingOperations> extends MeetingMethods ? true : false;
