import { createHash } from 'node:crypto';
import { parseDocument } from 'yaml';
import { z } from 'zod';
import type { Batch, PluginHost } from '../plugin-api.ts';
import { didYouMean, RunchartError, show } from '../plugin-api.ts';
import {
  deleteSkill,
  findSkill,
  listSkills,
  readSkills,
  type SkillHead,
  type SkillRow,
  saveScan,
  saveSkill,
} from './queries.ts';
import { normalized, scan, textOf } from './scan.ts';
import type { SkillFile } from './values.ts';

export const mainFile = 'SKILL.md';
const skillLimits = { files: 500, bytes: 5 * 2 ** 20 };

export const skillSlug = z
  .string()
  .regex(/^\w[\w.-]{0,99}$/, 'Expected up to 100 letters, digits, "_", "." and "-", and not "." or "-" first');

const isInside = (path: string): boolean => path.split('/').every((name) => /^(?!\.\.?$)[^\p{C}\\]+$/u.test(name));

export const skillFile = z
  .strictObject({
    path: z.string().max(500).refine(isInside, 'Expected a path inside the skill, such as scripts/run.sh'),
    content: z.string(),
    encoding: z.literal('base64').optional().describe('For a file that is not text'),
  })
  .refine(
    ({ content, encoding }) => !encoding || /^[\w+/\s-]*(?:={1,2}\s*)?$/.test(content),
    'The content is not base64',
  );

export const skillFields = z.strictObject({
  files: z
    .array(skillFile)
    .max(skillLimits.files)
    .refine((files) => files.some(({ path }) => path === mainFile), `A skill needs a ${mainFile}`)
    .refine((files) => new Set(files.map(({ path }) => path)).size === files.length, 'Two files have one path')
    .refine(
      (files) =>
        files.reduce((sum, file) => sum + Buffer.byteLength(file.content, file.encoding), 0) <= skillLimits.bytes,
      'A skill may hold up to 5 MiB',
    ),
  origin: z.string().min(1).max(2000).default('local').describe('Where it comes from, such as an address'),
});

/** Installs, reads and deletes the workspaces' skills. It is the plugin's service. */
export class Skills {
  readonly #host: PluginHost;

  constructor(host: PluginHost) {
    this.#host = host;
  }

  /** The files are scanned before they are stored, so no skill is ever there without its verdict. */
  async install(workspace: string, slug: string, given: z.infer<typeof skillFields>): Promise<SkillRow> {
    const { origin } = given;
    const files = given.files.map(normalized).sort((a, b) => (a.path < b.path ? -1 : 1));
    const hash = createHash('sha256').update(JSON.stringify(files)).digest('hex');
    const now = new Date(this.#host.now());
    const described = { workspace, slug, origin, hash, files, description: descriptionIn(files) };
    const skill = { ...described, ...(await scan(files)), installedAt: now, scannedAt: now };
    return this.#host.transaction(workspace, async ({ orm, publish }) => {
      if (!(await saveSkill(orm, skill))) return (await findSkill(orm, workspace, slug)) ?? skill;
      await publish({ type: 'SkillUpdated', data: { slug, origin, computed_hash: hash } });
      return skill;
    });
  }

  list(workspace: string): Promise<SkillHead[]> {
    return listSkills(this.#host.database.orm, workspace);
  }

  readPage(workspace: string, after: string | undefined, limit: number): Promise<Batch<SkillHead>> {
    return readSkills(this.#host.database.orm, workspace, after, limit);
  }

  async find(workspace: string, slug: string): Promise<SkillRow | undefined> {
    return skillSlug.safeParse(slug).success ? findSkill(this.#host.database.orm, workspace, slug) : undefined;
  }

  async delete(workspace: string, slug: string): Promise<void> {
    await deleteSkill(this.#host.database.orm, workspace, (await this.require(workspace, slug)).slug);
  }

  async require(workspace: string, slug: string): Promise<SkillRow> {
    const skill = await this.find(workspace, slug);
    if (skill) return skill;
    const known = (await this.list(workspace)).map((each) => each.slug);
    throw new RunchartError('not-found', `There is no skill ${show(slug)}.${didYouMean(slug, known)}`);
  }

  /** Scans a skill with the current rules, which may differ from those that it was installed under. */
  async rescan(skill: SkillRow, { dryRun }: { dryRun: boolean }): Promise<SkillRow> {
    const result = { ...(await scan(skill.files)), scannedAt: new Date(this.#host.now()) };
    if (!dryRun) await saveScan(this.#host.database.orm, skill, result);
    return { ...skill, ...result };
  }
}

/** Reads the description from the front matter, which is optional. */
function descriptionIn(files: SkillFile[]): string {
  const text = textOf(files.find(({ path }) => path === mainFile) as SkillFile);
  if (text === undefined) throw new RunchartError('invalid-input', `${mainFile} is not text in UTF-8`);
  const frontMatter = /^---[ \t]*\n(.{0,20000}?)\n---/s.exec(text)?.[1] ?? '';
  // Many skills have a colon in an unquoted description, which is not valid YAML.
  const document = parseDocument(frontMatter);
  const description =
    document.errors.length > 0 ? /^description:(.*)/m.exec(frontMatter)?.[1] : document.get('description');
  return typeof description === 'string' ? description.trim() : '';
}
