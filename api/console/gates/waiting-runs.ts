import { createContext } from 'react';
import type { PipelineRunSummary } from '../../../machines/run.ts';
import type { Page } from '../client/request.ts';
import type { Live } from '../client/use-live.ts';

/** The newest runs that wait for an answer, child runs among them. The frame keeps this current for every page. */
export const WaitingRuns = createContext<Live<Page<PipelineRunSummary>>>({});
