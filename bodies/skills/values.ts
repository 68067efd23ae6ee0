export const skillVerdicts = ['pass', 'warn', 'quarantine'] as const;
export type SkillVerdict = (typeof skillVerdicts)[number];

export interface SkillFile {
  /** From the skill's folder, with `/` between names. */
  path: string;
  content: string;
  /** For a file that is not text. */
  encoding?: 'base64';
}

export interface SkillFinding {
  rule: string;
  verdict: Exclude<SkillVerdict, 'pass'>;
  file: string;
  line: number;
}
