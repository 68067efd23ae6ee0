import type { Server, ServerResponse } from 'node:http';

const pollMs = 1000;
const maxUnsentBytes = 256 * 2 ** 20;
/** A download or a stream of small events waits for its reader with less than this, and is never closed. */
const ignoredBytes = 256 * 1024;

/**
 * Bounds the memory of the responses that their clients have not read yet. Past the limit, it hangs up on the clients
 * that have been behind for longest. Each has at least one period between two polls to catch up.
 */
export function limitSlowReaders(server: Server): void {
  const open = new Set<ServerResponse>();
  /** The response that has been behind for longest is first. */
  const behind = new Set<ServerResponse>();
  const forget = (response: ServerResponse): void => {
    open.delete(response);
    behind.delete(response);
  };
  const poll = (): void => {
    // A response that is queued behind another on its connection is not told when that connection closes.
    for (const response of open) if (response.req.socket.destroyed) forget(response);
    const large = new Set([...open].filter((response) => response.writableLength > ignoredBytes));
    let unsent = [...large].reduce((sum, response) => sum + response.writableLength, 0);
    for (const response of behind) {
      if (!large.has(response)) {
        behind.delete(response);
      } else if (unsent > maxUnsentBytes) {
        unsent -= response.writableLength;
        response.req.socket.destroy();
      }
    }
    for (const response of large) behind.add(response);
  };
  server.on('request', (_, response) => {
    open.add(response);
    response.once('close', () => forget(response));
  });
  server.once('listening', () => {
    const timer = setInterval(poll, pollMs).unref();
    server.once('close', () => clearInterval(timer));
  });
}
