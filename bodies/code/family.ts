import type { Database } from '../../db/database.ts';
import type { Family } from '../../runtime/contract/family.ts';
import { indexCode } from './index-code.ts';
import { Parsers } from './parsing/parsers.ts';

export interface CodeServices {
  database: Database;
  parsers: Parsers;
}

export const codeFamily: Family<CodeServices> = {
  bodies: (services) => ({ 'code.index': indexCode(services) }),
  open(host) {
    const parsers = new Parsers();
    return { services: { database: host.database, parsers }, close: () => parsers.close() };
  },
};
