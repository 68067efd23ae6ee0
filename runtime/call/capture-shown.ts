// Captures what a gate shows, as it opens. It is stored with the wait, so every approver sees the same on every node.
import { realpath } from 'node:fs/promises';
import { posix } from 'node:path';
import type { Shown, ShownDiff } from '../../machines/shown.ts';
import { gateFieldsOf } from '../../machines/template/approval.ts';
import type { BodyContext } from '../contract/body-context.ts';
import { readCheckout } from '../contract/checkout-files.ts';
import type { AttemptResult } from '../core/attempt-result.ts';
import { hasFiles } from './artifacts/step-folder.ts';
import { withTransfers } from './artifacts/transfer.ts';
import { readDiff } from './checkout-diff.ts';
import { GitTrees } from './git-tree.ts';
import type { Execution } from './request.ts';

const maxMarkdownLength = 32 * 1024;
const maxArtifactsPerPath = 50;

/** Adds the step's `show` to a result that waits for an answer. Any other result is returned as it is. */
export async function withShown(
  call: Execution,
  context: BodyContext,
  result: Extract<AttemptResult, { type: 'step.suspended' }>,
): Promise<AttemptResult> {
  if (result.wait.kind !== 'answer') return result;
  const items = gateFieldsOf({ ...call.request.source, config: context.config }).show;
  // Version 0.1.0 stored any extra, so a template from then may have a `show` that means something else.
  if (!Array.isArray(items)) return result;
  const show: Shown[] = [];
  for (const item of new Set(items)) {
    if (item === 'diff') show.push(call.request.record.diff ?? (await captureDiff(call, context)));
    else if (typeof item === 'object' && 'markdown' in item) {
      const text = call.host.output.mask(context.render(item.markdown));
      show.push({ type: 'markdown', text: text.slice(0, maxMarkdownLength), isCut: text.length > maxMarkdownLength });
    } else if (typeof item === 'object' && 'artifact' in item) {
      show.push(...(await findArtifacts(call, context, item.artifact)));
    }
  }
  return { ...result, wait: { ...result.wait, show } };
}

/** Several steps or items may have stored a file at the path. The gate then offers each, under its step's address. */
async function findArtifacts(call: Execution, context: BodyContext, written: string): Promise<Shown[]> {
  const { shownUploads, runId } = call.request;
  if (!shownUploads || !hasFiles(call)) return [];
  const path = posix.normalize(context.render(written));
  const found = await withTransfers(call, (untilAvailable) =>
    untilAvailable(() => call.host.artifacts.list(shownUploads, path)),
  );
  const subject = `It shows the artifact ${JSON.stringify(path)}`;
  if (found.length === 0) throw new Error(`${subject}, which no earlier step has stored`);
  if (found.length > maxArtifactsPerPath)
    throw new Error(
      `${subject}, which ${found.length} steps or items have stored. It can offer ${maxArtifactsPerPath}`,
    );
  return found.map((artifact) => ({ type: 'artifact', runId, ...artifact }));
}

export async function captureDiff({ host }: Execution, context: BodyContext): Promise<ShownDiff> {
  const git = new GitTrees(await realpath(host.home), host.signal());
  const folder = context.workDir();
  const top = await git.checkoutOf(folder).catch(() => folder);
  const base = readCheckout(top)?.commit;
  if (base === undefined)
    throw new Error(`It shows a diff, and it works in ${folder}, which no checkout step has made`);
  const diff = await readDiff(git, top, base);
  return { ...diff, files: diff.files.map((file) => ({ ...file, patch: host.output.mask(file.patch) })) };
}
