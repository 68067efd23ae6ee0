// Stores a step's artifacts when an attempt ends.
import { createHash } from 'node:crypto';
import { type ArtifactFile, pathProblem } from '../../../machines/artifact.ts';
import { messageOf, RunchartError } from '../../../machines/errors.ts';
import { overLimit } from '../../../machines/limits.ts';
import type { AttemptResult } from '../../core/attempt-result.ts';
import { createContext } from '../context.ts';
import type { Execution } from '../request.ts';
import { maskedFailure } from '../result.ts';
import { type Folder, openForReading } from './folder.ts';
import { escapeGlob, findFiles } from './globs.ts';
import { stepFolderOf } from './step-folder.ts';
import { forEachInParallel, withTransfers } from './transfer.ts';

type EndedAttempt = Extract<AttemptResult, { type: 'completed' | 'step.failed' }>;

/** Adds the upload to an attempt's result. A success becomes a failure if its files are missing or cannot be stored. */
export async function withArtifactsStored(
  call: Execution,
  globs: readonly string[],
  result: EndedAttempt,
): Promise<AttemptResult> {
  // The body has done its work. To try that again for the sake of its files is safe only if it is idempotent.
  const mayRetry = call.request.step.idempotent;
  try {
    const { upload, unmatched } = await store(call, globs);
    if (result.type === 'step.failed') return { ...result, upload };
    if (unmatched.length === 0) return { ...result, completion: { ...result.completion, upload } };
    const names = unmatched.map((glob) => JSON.stringify(glob)).join(', ');
    return { ...maskedFailure(call, `No file in its folder matches ${names} (artifacts)`, mayRetry), upload };
  } catch (error) {
    const message = `Its artifacts were not stored: ${messageOf(error)}`;
    // Another attempt would not mend the storage's settings.
    const isAboutStorage = error instanceof RunchartError && error.code === 'not-configured';
    if (result.type === 'completed') return maskedFailure(call, message, mayRetry && !isAboutStorage);
    call.host.output.log(message);
    return result;
  }
}

async function store(call: Execution, globs: readonly string[]): Promise<{ upload?: string; unmatched: string[] }> {
  const { limits, output } = call.host;
  call.host.signal().throwIfAborted();
  const folder = await stepFolderOf(call);
  const { render } = createContext(call);
  const rendered = (glob: string): string => {
    const text = render(glob, { encode: escapeGlob });
    // An empty glob would stand for the whole folder.
    if (text === '') throw new Error(`the glob ${JSON.stringify(glob)} is empty once its placeholders are filled in`);
    return text;
  };
  const unmatched = new Set(globs.filter((glob) => !glob.startsWith('!')).map(rendered));
  const excluded = globs.filter((glob) => glob.startsWith('!')).map((glob) => rendered(glob.slice(1)));

  const paths: string[] = [];
  const leftOut: string[] = [];
  for await (const path of findFiles(folder, unmatched, excluded, (path) => leftOut.push(path))) {
    const problem = pathProblem(path);
    if (problem) throw new Error(`${JSON.stringify(path)} ${problem}`);
    if (paths.push(path) > limits.artifactFiles) throw new Error(overLimit('their number', 'artifactFiles', limits));
  }
  if (leftOut.length > 0) {
    const others = leftOut.length > 1 ? ` and ${leftOut.length - 1} more` : '';
    const remedy = 'A glob with a wildcard takes the files of a folder only if it ends in "/**"';
    output.log(`Left out of the artifacts: the folder ${JSON.stringify(leftOut.sort()[0])}${others}. ${remedy}`);
  }
  if (paths.length === 0) return { unmatched: [...unmatched] };

  const files = await describeFiles(call, folder, paths.sort());
  const upload = await uploadFiles(call, folder, files);
  output.log(`Stored ${files.length} ${files.length === 1 ? 'artifact' : 'artifacts'}`);
  return { upload, unmatched: [...unmatched] };
}

async function describeFiles({ host }: Execution, folder: Folder, paths: readonly string[]): Promise<ArtifactFile[]> {
  const files: ArtifactFile[] = [];
  let total = 0;
  await forEachInParallel(paths, async (path, index) => {
    const file = await openForReading(folder, path);
    try {
      const { size, mode } = await file.stat();
      total += size;
      if (total > host.limits.artifactBytes) throw new Error(overLimit('their size', 'artifactBytes', host.limits));
      const hash = createHash('sha256');
      for await (const chunk of file.createReadStream({ signal: host.signal() })) hash.update(chunk);
      files[index] = { path, bytes: size, sha256: hash.digest('hex'), mode: mode & 0o777 };
    } finally {
      await file.close();
    }
  });
  return files;
}

function uploadFiles(call: Execution, folder: Folder, files: readonly ArtifactFile[]): Promise<string> {
  const { artifacts } = call.host;
  // Files with the same content are stored once.
  const distinct = new Map(files.map(({ sha256, path }, index) => [sha256, { path, index }]));
  return withTransfers(call, async (untilAvailable) => {
    const upload = await untilAvailable(() => artifacts.begin(files));
    await forEachInParallel([...distinct.values()], ({ path, index }) =>
      untilAvailable(async () => {
        const content = (await openForReading(folder, path)).createReadStream({ signal: call.host.signal() });
        // The storage reports a failed read, but may not have begun to listen yet.
        content.on('error', () => {});
        await artifacts.write(upload, index, content).finally(() => content.destroy());
      }),
    );
    await untilAvailable(() => artifacts.finish(upload));
    return upload;
  });
}
