import { z } from 'zod';
import type { BodyContext } from '../plugin-api.ts';
import { type Body, defineBody, outputOf, readValue, StepResult, someText } from '../plugin-api.ts';
import type { SkillRow } from './queries.ts';
import type { Skills } from './skills.ts';
import type { SkillVerdict } from './values.ts';

export const analyze = (services: () => Skills): Body =>
  defineBody({
    description: 'Scans the installed skills, or the one that slug or skill_slug names, and stores the verdicts.',
    config: z.object({ extras: z.object({}) }),
    outputKey: 'skill_scan_summary',
    supportsDryRun: true,
    async run(ctx) {
      const skills = services();
      const results: Pick<SkillRow, 'slug' | 'verdict' | 'findings'>[] = [];
      for await (const skill of chosen(ctx, skills)) {
        ctx.signal.throwIfAborted();
        const { slug, verdict, findings } = await skills.rescan(skill, ctx);
        ctx.log(`${slug}: ${verdict}`);
        results.push({ slug, verdict, findings });
      }
      const count = (wanted: SkillVerdict): number => results.filter(({ verdict }) => verdict === wanted).length;
      const counts = { pass: count('pass'), warn: count('warn'), quarantine: count('quarantine') };
      return StepResult.ok({
        mutatedState: outputOf(ctx.config, { scanned: results.length, ...counts, skills: results }),
      });
    },
  });

async function* chosen(ctx: BodyContext, skills: Skills): AsyncGenerator<SkillRow> {
  // An optional input that was left empty names nothing.
  const key = ['slug', 'skill_slug'].find((each) => (ctx.read(each) ?? '') !== '');
  if (key) {
    yield skills.require(ctx.workspaceId, readValue(ctx, key, someText));
    return;
  }
  for (const { slug } of await skills.list(ctx.workspaceId)) {
    const skill = await skills.find(ctx.workspaceId, slug);
    if (skill) yield skill;
  }
}
