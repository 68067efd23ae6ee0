import { meetingStep } from './meeting-step.ts';

export const assemblePlayback = meetingStep({
  description: "Mixes a meeting's channels into one WAV file.",
  async run(ctx, { recordings }, { id }) {
    if (!(await recordings.assemble(id, ctx.signal))) ctx.log('The meeting has no audio, so there is nothing to mix');
  },
});
