import { messageOf, RunchartError } from '../../machines/errors.ts';
import type { CallArtifacts } from '../../runtime/call/artifacts/call-artifacts.ts';
import type { Ticket } from '../../runtime/remote/protocol.ts';
import { isOutage, type Server } from './server.ts';

/** A worker's artifacts go through the server, so it needs no credential for their store. */
export function artifactsThrough(server: Server, ticket: Ticket, signal: AbortSignal): CallArtifacts {
  const post = <Result>(name: string, body: object): Promise<Result> =>
    server.post<Result>(name, { ticket, ...body }, signal).catch(refuse);
  return {
    begin: (files) => post('begin-upload', { files }),
    write: (uploadId, index, content) =>
      server.upload(ticket, `uploads/${uploadId}/${index}`, content, signal).catch(refuse),
    finish: (uploadId) => post('finish-upload', { uploadId }),
    list: (uploads, path) => post('list-artifacts', { uploads, path }),
    open: (id) => server.download('read-artifact', { ticket, id }, signal).catch(refuse),
  };
}

/** The step waits for a server that is away as it does for a store that is. */
function refuse(cause: unknown): never {
  throw isOutage(cause) ? new RunchartError('storage-unavailable', messageOf(cause), { cause }) : cause;
}
