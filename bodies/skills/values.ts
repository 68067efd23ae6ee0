export const skillVerdicts = ['pass', 'warn', 'quarantine'] as const;
export type SkillVerdict = (typeof skillVerdicts)[number];

export interface SkillFile {
  /** The path starts at the skill's folder, and has `/` between names. */
  path: string;
  content: string;
  /** This is set for a file that is not text. */
  encoding?: 'base64';
}

export interface SkillFinding {
  rule: string;
  verdict: Exclude<SkillVerdict, 'pass'>;
  file: string;
  line: number;
}
