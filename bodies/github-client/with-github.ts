import type { BodyContext } from '../../runtime/contract/body-context.ts';
import { StepResult } from '../../runtime/contract/step-result.ts';
import type { GitHub } from './client.ts';
import { GitHubError } from './error.ts';

const maxWaits = 5;

type GitHubAction<Config> = (ctx: BodyContext<Config>, github: GitHub) => Promise<StepResult>;
type BodyFunction<Config> = (ctx: BodyContext<Config>) => Promise<StepResult>;

/**
 * Builds the `run` and `resume` of a body that calls GitHub. At a rate limit the step suspends and then starts over, so
 * the wait, which can last an hour, holds no worker and outlives a restart.
 */
export function withGitHub<Config>(action: GitHubAction<Config>): {
  run: BodyFunction<Config>;
  resume: BodyFunction<Config>;
} {
  const attempt = async (ctx: BodyContext<Config>, waits: number): Promise<StepResult> => {
    const { GitHub } = await import('./client.ts');
    try {
      return await action(ctx, new GitHub(ctx));
    } catch (error) {
      if (!(error instanceof GitHubError)) throw error;
      const waitMs = error.waitMs(waits);
      if (waitMs === undefined)
        return StepResult.failed(error.message, { retry: !error.wasRefused, retryAfterMs: error.retryAfterMs });
      if (waits >= maxWaits) return StepResult.failed(`${error.message} (still, after ${waits} waits)`);
      ctx.log(`${error.message}\nWaiting ${Math.ceil(waitMs / 1000)} s before asking again`);
      return StepResult.suspendUntil(ctx.now() + waitMs, { memo: waits + 1 });
    }
  };
  return { run: (ctx) => attempt(ctx, 0), resume: (ctx) => attempt(ctx, Number(ctx.memo)) };
}
