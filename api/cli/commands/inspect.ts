import { connected } from '../connection/connection.ts';
import { ExitCode } from '../exit.ts';
import { withInspector } from '../inspector/server.ts';
import type { Invocation } from '../invocation.ts';
import { jsonLine, note, paint, print } from '../print/terminal.ts';

export function inspect(invocation: Invocation, _options: object, id: string): Promise<number> {
  return connected(invocation, 'lasting', (connection) =>
    withInspector(connection, id, invocation.signal, async (url) => {
      print(invocation.json ? jsonLine({ url }) : url);
      note(paint('dim', 'Open this address in a browser. Ctrl-C stops serving it.'));
      return ExitCode.ok;
    }),
  );
}
