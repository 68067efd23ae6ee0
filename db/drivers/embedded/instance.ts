// Everything that touches PGlite's internals is here. That is why its version is pinned, and why tests watch its syncs
// and fill its disk.
import fs from 'node:fs';
import { PGlite } from '@electric-sql/pglite';
import { messageOf } from '../../../machines/errors.ts';
import { readReadyMade } from './ready-made.ts';

interface EmscriptenModule {
  _clear_setitimer(): void;
  _PostgresMainLoopOnce(): void;
  _PostgresMainLongJmp(): void;
  _PostgresSendReadyForQueryIfNecessary(): void;
  stackRestore(pointer: number): void;
  FS: { streams: ({ nfd?: number } | null)[] };
  NODEFS: {
    stream_ops: { fsync?: (stream: { nfd?: number; path: string; node: unknown }) => number };
    realPath(node: unknown): string;
  };
}

/** PostgreSQL leaves its main loop with this status after an ordinary error in a statement. */
const statementErrorStatus = 100;
const settings = ['fsync=on', 'wal_sync_method=fsync', 'standard_conforming_strings=on', 'max_wal_size=128MB'];

/** PostgreSQL's usual cache of 128 MiB is filled with zeros at each start, which takes a tenth of a short command's time. */
const smallCache = 'shared_buffers=16MB';

export interface InstanceOptions {
  /** Without a folder, the database lives in memory. */
  folder?: string;
  /** Prefers a quick start and little memory to a large cache. */
  isShortLived: boolean;
}

/** One life of the embedded PostgreSQL, from its start until it is closed or crashes. */
export class Instance extends PGlite {
  /** Once PostgreSQL has crashed, as it does when it cannot write its log, every statement is refused with this. */
  crash: Error | undefined;
  #lastFatalMessage: () => string | undefined = () => undefined;
  #isPatched = false;
  readonly #preparedNames = new Map<string, Promise<string>>();
  #preparedCount = 0;

  /** Starts PostgreSQL on a folder, or in memory. After a crash, it first recovers from its write-ahead log. */
  static async start({ folder, isShortLived }: InstanceOptions): Promise<Instance> {
    let fatal: string | undefined;
    const onStderr = (line: string): boolean => {
      fatal ??= /(?:PANIC|FATAL): +(.*)/.exec(line)?.[1];
      return false;
    };
    // By default PGlite starts PostgreSQL with `-F`, which never syncs to disk.
    const startParams = [
      ...PGlite.defaultStartParams.filter((param) => !folder || param !== '-F'),
      ...[...(folder ? settings : []), ...(isShortLived ? [smallCache] : [])].flatMap((each) => ['-c', each]),
    ];
    const readyMade = folder ? undefined : readReadyMade();
    const loadDataDir = readyMade && new Blob([readyMade]);
    const { exitCode } = process;
    const instance = new Instance({ dataDir: folder, loadDataDir, startParams, onStderr });
    instance.#lastFatalMessage = () => fatal;
    try {
      await instance.waitReady;
    } catch (error) {
      process.exitCode = exitCode;
      throw instance.crash ?? instance.#abandon(error);
    }
    return instance;
  }

  /** PGlite's `query` parses and plans every time, so this prepares in SQL. */
  async execPrepared<Row>(statement: string, params: readonly string[]): Promise<Row[]> {
    const name = await (this.#preparedNames.get(statement) ?? this.#prepare(statement));
    const literals = params.map((param) => `'${param.replaceAll("'", "''")}'`);
    const [result] = await this.exec(`execute ${name}${params.length ? `(${literals})` : ''}`);
    return (result?.rows ?? []) as Row[];
  }

  #prepare(statement: string): Promise<string> {
    const name = `statement_${this.#preparedCount++}`;
    const prepared = this.exec(`prepare ${name} as ${statement}`).then(() => name);
    this.#preparedNames.set(statement, prepared);
    prepared.catch(() => this.#preparedNames.delete(statement));
    return prepared;
  }

  override execProtocolRawSync(message: Uint8Array): Uint8Array {
    if (this.crash) throw this.crash;
    if (!this.#isPatched) {
      this.#isPatched = true;
      this.#addSync();
      this.#watchForCrash();
    }
    return super.execProtocolRawSync(message);
  }

  /** After a query, PostgreSQL sets a timer of ten seconds to write its statistics, which keeps the process alive. */
  clearTimers(): void {
    this.#module._clear_setitimer();
  }

  get #module(): EmscriptenModule {
    return this.Module as unknown as EmscriptenModule;
  }

  /** PGlite's file system has no `fsync`. */
  #addSync(): void {
    const { NODEFS } = this.#module;
    NODEFS.stream_ops.fsync = ({ nfd, node }) => {
      // Only files have a descriptor of their own, and PostgreSQL syncs folders too.
      const descriptor = nfd ?? fs.openSync(NODEFS.realPath(node), 'r');
      fs.fsyncSync(descriptor);
      if (nfd === undefined) fs.closeSync(descriptor);
      return 0;
    };
  }

  /** PGlite ignores a crash and calls the dead PostgreSQL again, in a loop that never ends. */
  #watchForCrash(): void {
    const module = this.#module;
    for (const name of ['_PostgresMainLoopOnce', '_PostgresMainLongJmp'] as const) {
      const original = module[name];
      module[name] = () => {
        const { exitCode } = process;
        try {
          original();
        } catch (error) {
          // Emscripten takes PostgreSQL's exit status for that of the process.
          process.exitCode = exitCode;
          if ((error as { status?: number }).status === statementErrorStatus) throw error;
          const crash = this.#abandon(error);
          // PGlite calls these two next, so they are the way out of its loop.
          module.stackRestore = module._PostgresSendReadyForQueryIfNecessary = () => {
            throw crash;
          };
          throw crash;
        }
      };
    }
  }

  /** Frees the timers and files of a PostgreSQL that has died. */
  #abandon(cause: unknown): Error {
    const message = `the embedded database has stopped: ${this.#lastFatalMessage() ?? messageOf(cause)}`;
    // This is PostgreSQL's code for a crash. The statement that was executing may have reached the log.
    this.crash = Object.assign(new Error(message), { code: '57P02', mayHaveCommitted: true });
    if (!this.Module) return this.crash;
    this.clearTimers();
    for (const stream of this.#module.FS.streams.splice(0))
      if (stream?.nfd !== undefined) fs.close(stream.nfd, () => {});
    return this.crash;
  }
}
