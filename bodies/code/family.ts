import type { Database } from '../../db/database.ts';
import type { Family } from '../../runtime/contract/family.ts';
import { toolbox } from '../agents/toolbox.ts';
import { indexCode } from './index-code.ts';
import { Parsers } from './parsing/parsers.ts';
import { codeTools } from './tools.ts';

export interface CodeServices {
  database: Database;
  parsers: Parsers;
}

export const codeFamily: Family<CodeServices> = {
  bodies: (services) => ({ 'code.index': indexCode(services) }),
  open(host) {
    for (const [name, tool] of Object.entries(codeTools(host.database.orm))) host.servicesOf(toolbox).set(name, tool);
    const parsers = new Parsers();
    return { services: { database: host.database, parsers }, close: () => parsers.close() };
  },
};
