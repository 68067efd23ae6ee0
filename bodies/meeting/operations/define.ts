import { type DefineOperation, defineOperation } from '../../plugin-api.ts';
import type { Meetings } from '../meetings.ts';

/** Declares an operation whose service is the meetings plugin's. */
export const meetingOperation: DefineOperation<Meetings> = defineOperation;
