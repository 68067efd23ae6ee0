import { once } from 'node:events';
import { join } from 'node:path';
import { pino } from 'pino';
import { messageOf, RunchartError } from '../../../machines/errors.ts';
import { createApp } from '../../http/app.ts';
import { isToken } from '../../http/bearer-token.ts';
import { type App, listen } from '../../http/listen.ts';
import { internalsOf } from '../../operations/methods.ts';
import { openOrFindEngine, serveLocally } from '../connection/local-server.ts';
import { keptSecret } from '../connection/private-file.ts';
import { drainMsOf } from '../drain-option.ts';
import { ExitCode, UsageError } from '../exit.ts';
import type { Invocation } from '../invocation.ts';
import { jsonLine, print } from '../print/terminal.ts';
import { keepLoaded } from '../project/reload.ts';

interface Options {
  host: string;
  port: number;
  drain?: string;
}

export async function serve(invocation: Invocation, { host, port, drain }: Options): Promise<number> {
  const { settings, signal } = invocation;
  const drainMs = drainMsOf(drain);
  // Node reads an empty host as every interface, and an unset shell variable should not expose the server.
  if (host === '') throw new UsageError('--host is empty. Give an address, such as 127.0.0.1 or 0.0.0.0');
  const tokenFile = join(settings.engine.home, 'admin-token');
  const token = settings.token ?? (await keptSecret(tokenFile));
  if (!isToken(token)) {
    throw new UsageError(`${settings.token ? 'RUNCHART_TOKEN' : tokenFile} must be printable ASCII with no spaces`);
  }
  const logger = pino(process.stderr);

  // The port is opened before the engine. If it were in use, an engine that had resumed runs would have to interrupt
  // them.
  let provide: (app: App) => void = () => {};
  const app = new Promise<App>((resolve) => {
    provide = resolve;
  });
  const listener = await listen(app, host, port).catch((error) => {
    throw new UsageError(
      `Cannot listen on ${host}, port ${port}: ${messageOf(error)}. Choose another --host or --port.`,
    );
  });

  let closeEngine: (() => Promise<void>) | undefined;
  try {
    const found = await openOrFindEngine(settings, { moves: 'all', logger }, signal);
    if ('localServer' in found) {
      const reason = `Another runchart process (pid ${found.localServer.pid}) holds ${settings.engine.home}`;
      throw new RunchartError('home-locked', `${reason}. Stop it, or set RUNCHART_HOME to another folder.`);
    }
    const { engine } = found;
    closeEngine = () => engine.close();
    if (settings.project) await keepLoaded(settings.project, engine.workspace(invocation.workspace), logger, signal);
    if (!settings.engine.databaseUrl) closeEngine = await serveLocally(engine);
    const oidc = settings.project?.auth?.oidc;
    const auth = oidc && { oidc: { ...oidc, workspace: oidc.workspace ?? invocation.workspace } };
    provide(createApp(engine, { token, auth }));

    logger.info({ url: listener.url, home: engine.home }, 'Listening');
    // A token from the environment is a deployment's secret, and output that is not a terminal is probably a log.
    const signIn = settings.token && !process.stdout.isTTY ? '' : `#token=${encodeURIComponent(token)}`;
    const consoleUrl = `${listener.url}/${signIn}`;
    if (invocation.json) print(jsonLine({ url: listener.url, consoleUrl }));
    else {
      print(`Listening on ${listener.url}\nThe console is at ${consoleUrl}`);
      print(`The admin token is in ${settings.token ? 'RUNCHART_TOKEN' : tokenFile}`);
    }

    if (!signal.aborted) await once(signal, 'abort');
    if (drainMs > 0) {
      logger.info({ drainMs }, 'Draining. A second signal stops at once');
      // The listeners stay open meanwhile, because agents and workers report through them.
      await internalsOf(engine)?.drain(drainMs);
    }
    logger.info('Closing');
  } finally {
    await Promise.all([listener.close(), closeEngine?.()]);
  }
  return ExitCode.ok;
}
