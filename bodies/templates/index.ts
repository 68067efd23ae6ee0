import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { Seed } from '../../db/seeds.ts';
import { compileChart } from '../../machines/chart/compile.ts';
import { defaultLimits } from '../../machines/limits.ts';
import type { BodyDeclarations } from '../../machines/template/declaration.ts';
import { loadTemplate } from '../../machines/template/load.ts';
import type { BuiltInTemplate } from '../../runtime/contract/built-in.ts';

/** Each has a YAML file of its name in this folder. */
const ids = [
  'cross_review',
  'dep_audit',
  'external_pr_welcome',
  'index_code',
  'meeting_summary',
  'pr_digest',
  'pr_merged_cleanup',
  'pr_review',
  'pr_triage',
  'pre_merge_gate',
  'release_notes',
  'skill_analysis',
  'ticket_to_pr',
];

/**
 * By id. A file is read when its stamp is first wanted, and compiled when it is first to be stored. They are given the
 * standard bodies and limits, so that no option of an engine can keep a workspace from being seeded.
 */
export function builtInTemplates(bodies: BodyDeclarations): ReadonlyMap<string, BuiltInTemplate> {
  return new Map(ids.map((id) => [id, builtIn(id, bodies)]));
}

function builtIn(id: string, bodies: BodyDeclarations): BuiltInTemplate {
  let file: { text: string; stamp: string } | undefined;
  let seed: Seed | undefined;
  const read = (): { text: string; stamp: string } => {
    file ??= readFile(id);
    return file;
  };
  return {
    // Without it the disk would fill with worktrees.
    keepsSchedule: id === 'pr_merged_cleanup',
    stamp: () => read().stamp,
    text: () => read().text,
    load() {
      if (seed) return seed;
      const { definition } = loadTemplate(read().text, { bodies, limits: defaultLimits, id });
      seed = { definition, chart: compileChart(definition, bodies), stamp: read().stamp };
      return seed;
    },
  };
}

function readFile(id: string): { text: string; stamp: string } {
  const packageRoot = dirname(createRequire(import.meta.url).resolve('runchart/package.json'));
  const text = readFileSync(join(packageRoot, 'bodies/templates', `${id}.yaml`), 'utf8');
  return { text, stamp: createHash('sha256').update(text).digest('base64url') };
}
