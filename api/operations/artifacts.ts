// The operations that list a run's artifacts and download one.

import { z } from 'zod';
import { addressOfUpload } from '../../machines/artifact.ts';
import { uploadsIn } from '../../machines/chart/uploads.ts';
import { noSuch, RunchartError } from '../../machines/errors.ts';
import { parseArtifactId } from '../../runtime/artifacts/artifacts.ts';
import { badCursor, lookupId, pageOf, pageQuery, pageSchema } from '../../runtime/contract/schemas.ts';
import { isRunId } from '../../runtime/names.ts';
import { requireRun } from '../../runtime/run.ts';
import { engineOperation } from './define.ts';
import { webStreamOf } from './responses.ts';
import { selectionFields, selectSteps } from './step-selection.ts';

const artifactSchema = z
  .object({
    id: z.string(),
    stepId: z.string(),
    address: z.string().describe("The step's id or, inside a loop, the step in its item or round, such as `test[2]`"),
    path: z.string(),
    bytes: z.int(),
    sha256: z.string(),
    mode: z.int().describe("The file's permission bits"),
  })
  .meta({ id: 'Artifact' });

const listArtifacts = engineOperation({
  name: 'listArtifacts',
  summary: "List the files that a run's steps have stored",
  scope: 'read',
  input: pageQuery(z.string().refine(parseArtifactId, badCursor)).extend({
    id: lookupId,
    ...selectionFields,
  }),
  positional: ['id'],
  output: pageSchema(artifactSchema),
  async handler({ id, stepId, address, limit, cursor }, { service: node, workspace }) {
    const { identity, snapshot } = await requireRun(node, { workspace, id });
    const { scopes } = identity.template.chart;
    const { includes } = await selectSteps(node, workspace, { id, stepId, address });
    const uploads = uploadsIn(scopes, snapshot).filter((upload) => includes(upload.stepId, addressOfUpload(upload)));
    const after = cursor === undefined ? undefined : parseArtifactId(cursor);
    const first = after ? uploads.findIndex((upload) => upload.id === after.uploadId) : 0;
    if (first < 0)
      throw new RunchartError('conflict', 'A step has run again since the page before. List from the start');
    // Every upload has a file, so these are enough to fill the page after the rest of the first.
    const wanted = uploads.slice(first, first + limit + 2);
    const items = await node.artifacts.list(identity, wanted, { after: after?.position, limit: limit + 1 });
    return pageOf(items, limit, (last) => last.id);
  },
  http: { method: 'get', path: '/v1/runs/{id}/artifacts' },
});

const readArtifact = engineOperation({
  name: 'readArtifact',
  summary: 'Download an artifact',
  scope: 'read',
  input: z.strictObject({ id: lookupId, artifactId: lookupId }),
  positional: ['id', 'artifactId'],
  async handler({ id, artifactId }, { service: node, workspace }) {
    if (!isRunId(id)) throw noSuch('run', id);
    return node.artifacts.open({ workspace, id }, artifactId);
  },
  http: {
    method: 'get',
    path: '/v1/runs/{id}/artifacts/{artifactId}',
    responses: { 200: { description: 'The file', content: { 'application/octet-stream': { schema: {} } } } },
    async serve({ raw, input, run }) {
      const { content, ...file } = await run(input);
      const headers = downloadHeaders(file);
      if (raw.method !== 'HEAD') return new Response(webStreamOf(content), { headers });
      content.destroy();
      return new Response(null, { headers });
    },
  },
});

export const artifactOperations = [listArtifacts, readArtifact];

/** A step decides what is in the file, so a browser must save it, and never show or run it as a page of this origin. */
function downloadHeaders({ name, bytes }: { name: string; bytes: number }): Record<string, string> {
  const encoded = encodeURIComponent(name).replace(
    /['()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
  );
  return {
    'Content-Type': 'application/octet-stream',
    'Content-Length': String(bytes),
    'Content-Disposition': `attachment; filename*=UTF-8''${encoded}`,
    'Content-Security-Policy': "sandbox; default-src 'none'",
    'X-Content-Type-Options': 'nosniff',
    'Cache-Control': 'private, no-store',
  };
}
