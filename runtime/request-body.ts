// Reads requests' bodies, and bounds the memory that all of them take together.
import { RunchartError } from '../machines/errors.ts';
import { intakeLimits } from '../machines/limits.ts';
import { WeightedSemaphore } from './weighted-semaphore.ts';

/** A body this short costs less than its connection does, so it never waits and is never refused. */
const negligibleBytes = 1024;
/** Bodies up to this size have a queue of their own, so that they do not wait behind large ones. */
export const smallBodyBytes = 64 * 1024;
/** A handler that takes this long is waiting for something, perhaps for a request that is queued behind it. */
const maxTurnMs = 10_000;

// Memory belongs to the process, so all of its engines share these.
const smallBodies = new WeightedSemaphore(intakeLimits.parsedBytes);
const largeBodies = new WeightedSemaphore(intakeLimits.parsedBytes);
let receivedBytes = 0;

/**
 * The body of one request. Parsed, it can take forty times its size, so it waits as bytes until it has a turn. The turn
 * is taken only once the whole body has arrived, which keeps a slow sender from holding up others.
 */
export class RequestBody {
  readonly #request: Request;
  #received = 0;
  #endTurn: (() => void) | undefined;

  private constructor(request: Request) {
    this.#request = request;
  }

  /** Counts the request's body toward the limits until `handle` has settled. */
  static async use<Result>(request: Request, handle: (body: RequestBody) => Promise<Result>): Promise<Result> {
    const body = new RequestBody(request);
    try {
      return await handle(body);
    } finally {
      receivedBytes -= body.#received;
      body.#endTurn?.();
    }
  }

  /** Reads the body and waits for its turn. If it is longer than `maxBytes`, this gives undefined and leaves the rest unread. */
  async read(maxBytes: number): Promise<Buffer | undefined> {
    const { headers, body } = this.#request;
    if (Number(headers.get('Content-Length')) > maxBytes) return undefined;
    const chunks: Uint8Array[] = [];
    // Cancelling the stream would drop the connection before the refusal is sent.
    for await (const chunk of body?.values({ preventCancel: true }) ?? []) {
      this.#received += chunk.length;
      receivedBytes += chunk.length;
      if (this.#received > maxBytes) return undefined;
      const byOthers = receivedBytes - this.#received;
      if (byOthers > intakeLimits.receivedBytes && this.#received > smallBodyBytes) throw tooManyBodies();
      chunks.push(chunk);
    }
    await this.takeTurn(this.#received);
    return Buffer.concat(chunks);
  }

  /** Waits for a turn to handle this many bytes, in place of any earlier turn. A compressed body needs a second one. */
  async takeTurn(bytes: number): Promise<void> {
    this.#endTurn?.();
    if (bytes <= negligibleBytes) return;
    const release = await (bytes <= smallBodyBytes ? smallBodies : largeBodies).acquire(bytes);
    const timer = setTimeout(release, maxTurnMs).unref();
    this.#endTurn = () => {
      clearTimeout(timer);
      release();
    };
  }
}

function tooManyBodies(): RunchartError {
  const limit = `${intakeLimits.receivedBytes / 2 ** 20} MiB`;
  return new RunchartError('busy', `The requests in progress are over the limit of ${limit} together. Send this again`);
}
