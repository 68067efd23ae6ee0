// The plugins that an engine loads unless its `catalogue` option chooses among them. No other file imports them.

import type { z } from 'zod';
import type { AnyPlugin } from '../runtime/contract/plain-types.ts';
import { codePlugin } from './code/plugin.ts';
import { githubPlugin } from './github/plugin.ts';
import type { DiarizationOptions, MeetingMethods } from './meeting/methods.ts';
import { meetingsPlugin } from './meeting/plugin.ts';
import { diarizationSchema } from './meeting/voices/diarizer.ts';
import type { OrchestrationMethods } from './orchestration/methods.ts';
import { orchestrationPlugin } from './orchestration/plugin.ts';
import type { FindingMethods } from './review/methods.ts';
import { reviewPlugin } from './review/plugin.ts';
import type { SkillMethods } from './skills/methods.ts';
import { skillsPlugin } from './skills/plugin.ts';
import type { TicketMethods } from './tickets/methods.ts';
import { ticketsPlugin } from './tickets/plugin.ts';

/** The methods that the catalogue adds to a workspace. Those of a plugin that is left out are undefined. */
export interface CatalogueMethods
  extends FindingMethods,
    MeetingMethods,
    OrchestrationMethods,
    SkillMethods,
    TicketMethods {}

/** The catalogue's options, which stand beside the engine's own. */
export interface CatalogueOptions {
  /** The models for `meeting.diarize`. Without them, transcripts pass through it. */
  diarization?: DiarizationOptions;
}

/** Their schemas. Relative paths start at `folder`. */
export function catalogueOptionFields(folder: string): {
  [Name in keyof CatalogueOptions]-?: z.ZodOptional<z.ZodType<NonNullable<CatalogueOptions[Name]>>>;
} {
  return {
    diarization: diarizationSchema(folder).optional().describe("The models that tell a meeting's speakers apart."),
  };
}

export function cataloguePlugins(options: CatalogueOptions): AnyPlugin[] {
  return [
    codePlugin,
    skillsPlugin,
    githubPlugin,
    ticketsPlugin,
    orchestrationPlugin,
    meetingsPlugin.with({ diarization: options.diarization }),
    reviewPlugin,
  ];
}
