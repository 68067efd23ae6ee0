import { RunchartError } from '../../../machines/errors.ts';
import type { Scope } from '../../scopes.ts';
import { connected } from '../connection/connection.ts';
import { everyItem } from '../every-item.ts';
import { ExitCode } from '../exit.ts';
import type { Invocation } from '../invocation.ts';
import { localTime } from '../print/run.ts';
import { note, oneLine, paint, print, printJson, table } from '../print/terminal.ts';

export async function create(
  invocation: Invocation,
  options: { scope: string[]; group?: string[]; queue?: string[]; expires?: string },
  name: string,
): Promise<number> {
  // The engine validates the scopes.
  const scopes = options.scope.flatMap((each) => each.split(',')) as Scope[];
  const created = await connected(invocation, 'brief', (connection) =>
    connection.once((workspace) =>
      workspace.createToken({ name, scopes, groups: options.group, queues: options.queue, expires: options.expires }),
    ),
  );
  if (invocation.json) {
    printJson(created);
  } else {
    note(
      `The token ${name} (${created.scopes.join(', ')}) for the workspace ${oneLine(created.workspace)} is shown only now:`,
    );
    print(created.token);
  }
  return ExitCode.ok;
}

export async function list(invocation: Invocation): Promise<number> {
  const items = await connected(invocation, 'brief', (connection) =>
    connection.repeatable((workspace) => everyItem((page) => workspace.listTokens(page))),
  );
  if (invocation.json) printJson({ items, nextCursor: null });
  else if (items.length === 0) note('No tokens.');
  else {
    table(print, [
      ['TOKEN', 'NAME', 'SCOPES', 'CREATED', 'REVOKED', 'EXPIRES', 'GROUPS', 'QUEUES'].map((title) =>
        paint('dim', title),
      ),
      ...items.map(({ id, name, scopes, createdAt, revokedAt, expiresAt, groups, queues = [] }) => [
        ...[id, name, scopes.join(',')],
        localTime(createdAt),
        revokedAt === null ? '' : localTime(revokedAt),
        expiresAt === null ? '' : localTime(expiresAt),
        oneLine(groups.join(',')),
        queues.join(','),
      ]),
    ]);
  }
  return ExitCode.ok;
}

export async function revoke(invocation: Invocation, _options: object, nameOrId: string): Promise<number> {
  const revoked = await connected(invocation, 'brief', (connection) =>
    connection.repeatable(async (workspace) => {
      const all = await everyItem((page) => workspace.listTokens(page));
      // A name can be reused after its token is revoked, so only the newest token with the name can be in force.
      const token = all.find(({ id }) => id === nameOrId) ?? all.findLast(({ name }) => name === nameOrId);
      if (!token) throw new RunchartError('not-found', `No token of this workspace has the name or id "${nameOrId}"`);
      return workspace.revokeToken(token.id);
    }),
  );
  if (invocation.json) printJson(revoked);
  else print(`The token ${revoked.name} is revoked`);
  return ExitCode.ok;
}
