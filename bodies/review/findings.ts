import { createHash } from 'node:crypto';
import { validate as isUuid, v7 as timeOrderedId } from 'uuid';
import { z } from 'zod';
import type { Orm, SpaceKey } from '../plugin-api.ts';
import { RunchartError, show } from '../plugin-api.ts';
import { type FindingSource, reviewPassFilter } from './pass.ts';
import { confirmFinding, ensureFinding, type FindingRow, listFindings, setFindingStatus } from './queries.ts';
import { type Finding, type FindingStatus, priorities } from './values.ts';

export const findingFields = z.object({
  type: z.string().min(1).max(100).describe('Its kind, such as bug, security, performance, test or question'),
  content: z.string().min(1).max(20_000).describe('What is wrong, why it matters, and what would fix it'),
  priority: z.enum(priorities).describe('p0 must not be merged, p1 should be fixed first, p2 can wait, p3 is a nit'),
  confidence: z.number().min(0).max(1).describe('How sure you are, from 0 to 1'),
  file: z.string().max(4096).nullish().describe("Its path from the repository's top"),
  line: z.int32().positive().nullish(),
});

export function viewFinding({ workspace, spaceId, key, createdAt, ...finding }: FindingRow): Finding {
  return finding;
}

/** Stores and reads the findings that reviewers file in a space. */
export class Findings {
  readonly #orm: Orm;

  constructor(orm: Orm) {
    this.#orm = orm;
  }

  async add(
    space: SpaceKey,
    { runId, stepId, author }: FindingSource & { author: string },
    fields: z.infer<typeof findingFields>,
  ): Promise<Finding> {
    // A step that runs again may file the same finding again. The key makes that one row.
    const identity = JSON.stringify([runId, stepId, author, fields.type, fields.content, fields.file, fields.line]);
    const key = createHash('sha256').update(identity).digest('base64url');
    const row = { ...fields, ...space, id: timeOrderedId(), key, runId, stepId, author };
    const stored = viewFinding(await ensureFinding(this.#orm, { ...row, status: 'open', confirmedBy: [] }));
    // A later round has found the problem again, so it was not fixed after all.
    return stored.status === 'resolved' ? this.setStatus(space, stored.id, 'open') : stored;
  }

  async confirm(space: SpaceKey, id: string, agentId: string): Promise<Finding> {
    if ((await this.#require(space, id)).author === agentId) {
      throw new RunchartError('conflict', 'This finding is your own. Only another reviewer can confirm it');
    }
    await confirmFinding(this.#orm, space, id, agentId);
    return this.#require(space, id);
  }

  async setStatus(space: SpaceKey, id: string, status: FindingStatus): Promise<Finding> {
    const finding = await this.#require(space, id);
    await setFindingStatus(this.#orm, space, id, status);
    return { ...finding, status };
  }

  /** Returns the open findings that belong to this run's review. */
  async ofPass(space: SpaceKey, runId: string): Promise<Finding[]> {
    const belongs = await reviewPassFilter(this.#orm, space.workspace, runId);
    const found: Finding[] = [];
    for (const row of await listFindings(this.#orm, space)) {
      if (row.status === 'open' && (await belongs(row))) found.push(viewFinding(row));
    }
    return found;
  }

  async #require(space: SpaceKey, id: string): Promise<Finding> {
    const [row] = isUuid(id) ? await listFindings(this.#orm, space, { id }) : [];
    if (!row) throw new RunchartError('not-found', `This space has no finding ${show(id)}`);
    return viewFinding(row);
  }
}
