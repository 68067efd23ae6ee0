import type { Page, PageQuery } from '../../runtime/contract/plain-types.ts';
import type { SkillFile, SkillFinding, SkillVerdict } from './values.ts';

export type { SkillFile };

export interface Skill {
  slug: string;
  /** The description comes from the front matter of the skill's `SKILL.md`. */
  description: string;
  origin: string;
  /** The SHA-256 hash of the skill's files. */
  hash: string;
  /** A skill in `quarantine` is not given to agents. */
  verdict: SkillVerdict;
  findings: SkillFinding[];
  installedAt: string;
  scannedAt: string;
}

/** A workspace's skills. */
export interface SkillMethods {
  /** Scans and installs a folder's files, in place of any skill with this slug. A change publishes `SkillUpdated`. */
  putSkill(slug: string, skill: { files: SkillFile[]; origin?: string }): Promise<Skill>;
  getSkill(slug: string): Promise<Skill & { files: SkillFile[] }>;
  listSkills(query?: PageQuery): Promise<Page<Skill>>;
  deleteSkill(slug: string): Promise<void>;
}
