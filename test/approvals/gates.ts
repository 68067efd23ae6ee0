import { type Host, set } from '../support/index.ts';

export const approved = { decision: 'approved' };
export const rejected = { decision: 'rejected' };

export const review = (fields: object = {}) => ({ id: 'review', ask: 'Ship it?', ...fields });
export const deploy = (after: string | string[] = 'review', fields = {}) => set('deploy', 'done', { after, ...fields });

/** Answers `review`, and gives the run once it has ended or waits again. */
export async function answer(host: Host, id: string, actor?: string, output: object = approved, gate = 'review') {
  await host.ws.submit(id, gate, output, { actor });
  return host.idle(id);
}
