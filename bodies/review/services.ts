import type { Orm, Spaces } from '../plugin-api.ts';
import type { Findings } from './findings.ts';

export interface ReviewServices {
  findings: Findings;
  spaces: Spaces;
  orm: Orm;
}
