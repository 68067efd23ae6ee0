import type { Database } from '../plugin-api.ts';
import type { Parsers } from './parsing/parsers.ts';

export interface CodeServices {
  database: Database;
  parsers: Parsers;
}
