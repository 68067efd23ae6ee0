import type { PluginHost } from '../../runtime/contract/plugin.ts';
import { definePlugin } from '../../runtime/contract/plugin.ts';
import { packageFile } from '../package-file.ts';
import { indexCode } from './index-code.ts';
import { Parsers } from './parsing/parsers.ts';
import { codeTools } from './tools.ts';

export interface CodeServices {
  database: PluginHost['database'];
  parsers: Parsers;
}

export const codePlugin = definePlugin<CodeServices>({
  name: 'code',
  templates: [{ file: packageFile('bodies/code/templates/index_code.yaml') }],
  bodies: (services) => ({ 'code.index': indexCode(services) }),
  tools: ({ database }) => codeTools(database.orm),
  open(host) {
    const parsers = new Parsers();
    return { services: { database: host.database, parsers }, close: () => parsers.close() };
  },
});
