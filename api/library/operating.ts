import { resolve } from 'node:path';
import { z } from 'zod';
import { listWorkspaces } from '../../db/templates.ts';
import type { Node } from '../../runtime/node/node.ts';
import type { Engine } from '../engine.ts';
import { renderMetrics } from './metrics.ts';
import { parseArgument } from './options.ts';

const backupOptions = z.strictObject({ replace: z.boolean().default(false) }).prefault({});

/** What concerns the whole engine, and no one workspace. */
export function operatingMethods(node: Node): Pick<Engine, 'listWorkspaces' | 'metrics' | 'backup'> {
  return {
    listWorkspaces: () => listWorkspaces(node.database.orm),
    metrics: () => renderMetrics(node),
    async backup(file, options) {
      const path = resolve(parseArgument(z.string().min(1), file, 'file'));
      const { replace } = parseArgument(backupOptions, options, 'options');
      const { writeBackup } = await import('../../db/backup.ts');
      await writeBackup(node.database, node.settings.home, path, replace);
    },
  };
}
