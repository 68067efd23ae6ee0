import { definePlugin, packageFile, spacesPlugin } from '../plugin-api.ts';
import { indexCode } from './index-code.ts';
import { Parsers } from './parsing/parsers.ts';
import { deleteIndex } from './queries.ts';
import type { CodeServices } from './services.ts';
import { codeFiles, codeIndexes } from './tables.ts';
import { codeTools } from './tools.ts';

export const codePlugin = definePlugin<CodeServices>({
  name: 'code',
  requires: [spacesPlugin],
  tables: [codeIndexes, codeFiles],
  templates: [{ file: packageFile('bodies/code/templates/index_code.yaml') }],
  bodies: (services) => ({ 'code.index': indexCode(services) }),
  tools: ({ database }) => codeTools(database.orm),
  open(host) {
    host.servicesOf(spacesPlugin).beforeRepoDeleted.push((repo) => deleteIndex(host.database.orm, repo));
    const parsers = new Parsers();
    return { services: { database: host.database, parsers }, close: () => parsers.close() };
  },
});
