import { z } from 'zod';
import type { BodyContext } from '../plugin-api.ts';
import { type Body, defineBody, outputOf, readValue, StepResult, someText } from '../plugin-api.ts';
import type { ReviewServices } from './services.ts';
import type { Finding } from './values.ts';
import { type Priority, priorities } from './values.ts';

interface Verdict {
  verdict: 'block' | 'hold' | 'ship';
  consensus_ready: Finding[];
  needs_adjudication: Finding[];
  priority_counts: Record<Priority, number>;
}

const minBlockingConfidence = 0.7;

export const finalize = (services: () => ReviewServices): Body =>
  defineBody({
    description: "Sorts the reviewers' findings, gives a verdict, and posts a summary in their space.",
    config: z.object({ extras: z.object({}) }),
    outputKey: 'review_verdict',
    reads: ['review_space_id'],
    async run(ctx) {
      if (hasEmptyDiff(ctx)) {
        return StepResult.failed("The pull request's diff is empty, so nothing was reviewed and there is no verdict", {
          retry: false,
        });
      }
      const { spaces, findings } = services();
      const space = await spaces.require(ctx.workspaceId, readValue(ctx, 'review_space_id', someText));
      const verdict = computeVerdict(
        await findings.ofPass({ workspace: space.workspace, spaceId: space.id }, ctx.runId),
      );
      const failed = failedReviewer(ctx);
      if (verdict.verdict === 'ship' && failed !== undefined) {
        const reason = `The step "${failed}" failed, so the review is incomplete and cannot say "ship"`;
        return StepResult.failed(reason, { retry: false });
      }
      await spaces.postAsStep(ctx, space.id, formatSummary(verdict));
      return StepResult.ok({ mutatedState: outputOf(ctx.config, verdict) });
    },
  });

/** With no change to read, reviewers file no findings, which would otherwise give the verdict `ship`. */
function hasEmptyDiff(ctx: BodyContext): boolean {
  const [head, diff] = [ctx.read('pr_head_sha'), ctx.read('pr_diff')];
  return (Boolean(head) && head === ctx.read('pr_base_sha')) || (typeof diff === 'string' && diff.trim() === '');
}

/** Finds a step that failed under `continueOnFail`, and that is or holds an agent's step or a called pipeline. */
function failedReviewer({ state, template }: BodyContext): string | undefined {
  type Step = (typeof template.steps)[number];
  const reviews = ({ config, bodyKey, steps = [] }: Step): boolean =>
    Boolean(config.agentId ?? config.teamId) || bodyKey === 'flow.callPipeline' || steps.some(reviews);
  const within = (steps: Step[] = []): Step[] => steps.flatMap((step) => [step, ...within(step.steps)]);
  const failed = Object.keys(state._stepErrors ?? {});
  return within(template.steps).find((step) => failed.includes(step.id) && reviews(step))?.id;
}

function computeVerdict(findings: Finding[]): Verdict {
  const sorted = findings.toSorted((a, b) => a.priority.localeCompare(b.priority) || b.confidence - a.confidence);
  const count = (priority: Priority): number => findings.filter((finding) => finding.priority === priority).length;
  const counts = { p0: count('p0'), p1: count('p1'), p2: count('p2'), p3: count('p3') };
  const blocks = findings.some(({ priority, confidence }) => priority === 'p0' && confidence >= minBlockingConfidence);
  return {
    verdict: blocks ? 'block' : counts.p0 + counts.p1 > 0 ? 'hold' : 'ship',
    consensus_ready: sorted.filter(({ confirmedBy }) => confirmedBy.length > 0),
    needs_adjudication: sorted.filter(({ confirmedBy }) => confirmedBy.length === 0),
    priority_counts: counts,
  };
}

function formatSummary({ verdict, consensus_ready, needs_adjudication, priority_counts }: Verdict): string {
  const item = ({ priority, file, line, content, author }: Finding): string => {
    const place = file ? ` ${file}${line ? `:${line}` : ''}` : '';
    return `- ${priority}${place} (${author}): ${content.replaceAll('\n', '\n  ')}`;
  };
  const section = (title: string, findings: Finding[]): string[] =>
    findings.length > 0 ? [[`### ${title}`, ...findings.map(item)].join('\n')] : [];
  return [
    `## Review verdict: ${verdict}`,
    priorities.map((priority) => `${priority}: ${priority_counts[priority]}`).join(', '),
    ...section('Confirmed', consensus_ready),
    ...section('Not confirmed', needs_adjudication),
  ].join('\n\n');
}
