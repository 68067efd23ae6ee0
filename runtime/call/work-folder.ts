import { isAbsolute, join, resolve } from 'node:path';
import type { BodyContext } from '../contract/body-context.ts';
import { checkoutName, checkoutsFolder, isUsableCheckout } from '../contract/checkout-files.ts';
import type { Execution } from './request.ts';

/** Returns where a step works: in its own `cwd`, else the template's, else its nearest checkout, else the run's folder. */
export function workFolderOf(call: Execution, { render, runDir }: Pick<BodyContext, 'render' | 'runDir'>): string {
  const { request, host, bound } = call;
  const { checkout, template, runId } = request;
  if (checkout?.type === 'own') return join(checkoutsFolder(host.home, runId), checkoutName(checkout.key));

  const written = bound.config.extras.cwd ?? bound.config.cwd;
  // The output of a skipped step renders empty, which as a path would be the folder that the engine started in.
  const cwd = render(String(written ?? template.cwd ?? ''));
  const isOwn = written !== undefined && written !== null;
  if (cwd !== '' && (!isOwn || isAbsolute(cwd) || !checkout || checkout.type === 'ambiguous')) {
    return resolve(host.startedIn, cwd);
  }
  if (!checkout) return runDir();
  if ('problem' in checkout) throw new Error(`It has no folder to work in, because ${checkout.problem}`);
  const folder = join(checkoutsFolder(host.home, runId), checkoutName(checkout.key));
  if (isUsableCheckout(folder)) return resolve(folder, cwd);
  // A retry goes on with the worker's files as they are.
  const remedy = request.folder === undefined ? 'retry' : 'fork';
  throw new Error(
    `The checkout "${checkout.key[0]}" is gone from ${folder}. A ${remedy} of the run starts again there`,
  );
}
