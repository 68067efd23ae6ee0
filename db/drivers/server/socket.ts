import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { messageOf } from '../../../machines/errors.ts';
import type { Route, ServerSettings } from './settings.ts';

/** The protocol's SSLRequest message: its length, then the number 80877103. */
const sslRequest = Buffer.from('0000000804d2162f', 'hex');

/** `isOutage` knows every code that starts with `CONNECTION_`. */
export function connectionError(code: string, message: string): Error {
  return Object.assign(new Error(message), { code });
}

/** Connects, and starts TLS if the route has it. The socket is then ready for the protocol's startup message. */
export async function openSocket(route: Route, settings: ServerSettings, closing: AbortSignal): Promise<Socket> {
  if (closing.aborted) throw connectionError('CONNECTION_ENDED', 'the database has been closed');
  let socket = connect({ ...route.address, noDelay: true });
  const fail = (code: string, message: string): void => void socket.destroy(connectionError(code, message));
  const onClosing = (): void => fail('CONNECTION_ENDED', 'the database has been closed');
  const onEnd = (): void => fail('CONNECTION_CLOSED', 'the server closed the connection');
  const { connectTimeoutMs: ms, directTls } = settings;
  const timer = ms > 0 ? setTimeout(fail, ms, 'CONNECT_TIMEOUT', `no answer within ${ms / 1000} s`) : undefined;
  closing.addEventListener('abort', onClosing);
  try {
    await once(socket, 'connect');
    if (!route.tls) return socket;
    if (!directTls) {
      socket.once('end', onEnd).write(sslRequest);
      const [answer] = await once(socket, 'data');
      socket.off('end', onEnd);
      // Any byte after the `S` would have come unencrypted, so the answer must be exactly that.
      if (String(answer) !== 'S')
        throw connectionError('CONNECTION_NO_TLS', 'the server does not offer TLS, which sslmode asks for');
    }
    socket = connectTls({ ...route.tls(), socket });
    await once(socket, 'secureConnect').catch((error) => {
      throw error.code === 'CONNECT_TIMEOUT'
        ? error
        : connectionError('CONNECTION_TLS', `TLS failed: ${messageOf(error)}`);
    });
    return socket;
  } catch (error) {
    socket.destroy();
    // A unix socket's file is missing while its server is down.
    if ((error as NodeJS.ErrnoException).code === 'ENOENT')
      throw connectionError('CONNECTION_REFUSED', messageOf(error));
    throw error;
  } finally {
    clearTimeout(timer);
    closing.removeEventListener('abort', onClosing);
  }
}
