import { RunchartError } from '../../machines/errors.ts';
import type { Temporal } from './temporal.ts';

export function requireTemporal({ temporal }: { temporal: Temporal | undefined }): Temporal {
  if (temporal) return temporal;
  throw new RunchartError('not-configured', 'The server has no workers, because its runchart.yaml has no "temporal"');
}
