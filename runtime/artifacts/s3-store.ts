import { PassThrough, Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import {
  DeleteObjectsCommand,
  GetObjectCommand,
  PutObjectCommand,
  paginateListObjectsV2,
  S3Client,
} from '@aws-sdk/client-s3';
import { messageOf, RunchartError } from '../../machines/errors.ts';
import type { S3Settings } from '../settings.ts';
import type { ContentStore } from './content-store.ts';

/** S3 takes no more than this in one request. */
const maxObjectBytes = 5 * 2 ** 30;
/** A file up to this size is checked whole before any of it is sent. An empty one has no last chunk to hold back. */
const maxBufferedBytes = 2 ** 16;

/** Keeps each file in the object `<prefix>/<upload>/<sha256>`. Credentials come from the AWS SDK's usual sources. */
export class S3Store implements ContentStore {
  readonly location: string;
  readonly #client: S3Client;
  readonly #bucket: string;
  readonly #prefix: string[];

  constructor({ url, endpoint, region }: S3Settings) {
    const [bucket = '', ...prefix] = url.slice('s3://'.length).split('/');
    const agent = { maxSockets: Number.POSITIVE_INFINITY };
    this.location = url;
    this.#bucket = bucket;
    this.#prefix = prefix;
    this.#client = new S3Client({
      endpoint,
      forcePathStyle: endpoint !== undefined,
      region: region ?? (process.env.AWS_REGION || (endpoint && 'us-east-1')),
      // The SDK cannot send a stream twice, so it is the step that tries a transfer again.
      maxAttempts: 1,
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
      requestHandler: { connectionTimeout: 10_000, socketTimeout: 60_000, httpAgent: agent, httpsAgent: agent },
      // Without a logger of ours, the SDK prints a warning for each stream that fails.
      logger: { debug() {}, info() {}, warn() {}, error() {} },
    });
  }

  async write(uploadId: string, name: string, content: AsyncIterable<Uint8Array>, bytes: number): Promise<void> {
    if (bytes > maxObjectBytes) throw new RunchartError('limit', 'On S3, one artifact can have at most 5 GiB');
    const body = bytes <= maxBufferedBytes ? await buffer(content) : Readable.from(content, { objectMode: false });
    // The SDK does not listen for a failure of the stream, and would wait for its end for ever.
    const failed = new AbortController();
    if (body instanceof Readable) body.on('error', (error) => failed.abort(error));
    const command = new PutObjectCommand({ ...this.#objectOf(uploadId, name), Body: body, ContentLength: bytes });
    try {
      await this.#client.send(command, { abortSignal: failed.signal });
    } catch (error) {
      throw failed.signal.aborted ? failed.signal.reason : this.#refusalOf(error);
    } finally {
      if (body instanceof Readable) body.destroy();
    }
  }

  async finish(uploadId: string): Promise<string[]> {
    const { Bucket, Key: Prefix } = this.#objectOf(uploadId, '');
    const names: string[] = [];
    try {
      for await (const { Contents = [] } of paginateListObjectsV2({ client: this.#client }, { Bucket, Prefix })) {
        names.push(...Contents.map(({ Key = '' }) => Key.slice(Prefix.length)));
      }
    } catch (error) {
      throw this.#refusalOf(error);
    }
    return names;
  }

  async read(uploadId: string, name: string): Promise<Readable | undefined> {
    try {
      const { Body } = await this.#client.send(new GetObjectCommand(this.#objectOf(uploadId, name)));
      const body = Body as Readable;
      const content = new PassThrough().once('close', () => body.destroy());
      return body.on('error', (error) => content.destroy(this.#refusalOf(error))).pipe(content);
    } catch (error) {
      if ((error as Error).name === 'NoSuchKey') return undefined;
      throw this.#refusalOf(error);
    }
  }

  async delete(uploadId: string): Promise<void> {
    const names = await this.finish(uploadId);
    while (names.length > 0) {
      const Objects = names.splice(0, 1000).map((name) => ({ Key: this.#objectOf(uploadId, name).Key }));
      const command = new DeleteObjectsCommand({ Bucket: this.#bucket, Delete: { Objects, Quiet: true } });
      const { Errors: [refused] = [] } = await this.#client.send(command).catch((error) => {
        throw this.#refusalOf(error);
      });
      if (refused) throw new Error(`S3 did not delete ${refused.Key}: ${refused.Message}`);
    }
  }

  close(): void {
    this.#client.destroy();
  }

  #objectOf(uploadId: string, name: string): { Bucket: string; Key: string } {
    return { Bucket: this.#bucket, Key: [...this.#prefix, uploadId, name].join('/') };
  }

  /** Tells an outage, which will pass, from a refusal that needs someone to change the settings. */
  #refusalOf(cause: unknown): RunchartError {
    const { name, code, $metadata } = cause as {
      name?: string;
      code?: string;
      $metadata?: { httpStatusCode?: number };
    };
    const status = $metadata?.httpStatusCode ?? 0;
    const isOutage =
      status >= 500 ||
      [408, 429].includes(status) ||
      ['TimeoutError', 'RequestTimeout', 'IncompleteBody'].includes(name ?? '') ||
      /^(ECONN\w+|EPIPE|ETIMEDOUT|E(HOST|NET)(UNREACH|DOWN)|ENOTFOUND|EAI_AGAIN)$/.test(code ?? '');
    return isOutage
      ? new RunchartError('storage-unavailable', `${this.location} is not available: ${messageOf(cause)}`, { cause })
      : new RunchartError('not-configured', `${this.location} cannot be used: ${name}: ${messageOf(cause)}`, { cause });
  }
}
