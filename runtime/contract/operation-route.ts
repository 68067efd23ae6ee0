import type { z } from 'zod';
import type { Caller, Scope } from './caller.ts';

/**
 * How an operation is reached over HTTP. `method` and `path` are usually enough: the input's fields that the path names
 * come from the path, and the others from the query (GET and DELETE) or from a JSON body.
 */
export interface OperationRoute<Input = Record<string, unknown>, Result = unknown> {
  method: 'get' | 'put' | 'post' | 'patch' | 'delete';
  /** For example `/v1/notes/{id}`. */
  path: string;
  /** The status of a success. The default is 200, or 204 for an operation with no `output`. */
  status?: number;
  /** The id in the OpenAPI document. The default is the operation's name. */
  operationId?: string;
  /** Replaces the operation's summary in the OpenAPI document. */
  summary?: string;
  /** The whole body is the value of this field. The other fields then come from the query. */
  bodyField?: keyof Input & string;
  /** A request may leave out the body. */
  optionalBody?: boolean;
  /** This field is set to the caller's name, and a request cannot give it. */
  callerField?: keyof Input & string;
  /** This field is set to the header `Idempotency-Key`. */
  idempotencyField?: keyof Input & string;
  /** The token of the task that `{id}` names may call this route without the scope. */
  allowsTaskToken?: boolean;

  /** Replaces the schema of the query that is derived from the input. */
  query?: z.ZodObject;
  /** Replaces the schema of the JSON body that is derived from the input. `null` means that the route takes no body. */
  body?: z.ZodType | null;
  /** The media types of a body that is not parsed as JSON. `serve` reads it with `text()` or `bytes()`. */
  rawBody?: string[];
  /** The request headers that `serve` reads, for the OpenAPI document. */
  headers?: z.ZodRawShape;
  /** Replaces the successful responses in the OpenAPI document, by status. */
  responses?: Record<number, ResponseDescription>;
  /** Replaces the default, which is to call the operation with `request.input` and send its result as JSON. */
  serve?(request: OperationRequest<Input, Result>): Promise<Response>;
  /** Replaces the remote client's default, for a route whose `serve` changes the request or the response. */
  remote?(input: Input, send: (request: RemoteRequest) => Promise<RemoteReply>): Promise<unknown>;
}

export interface ResponseDescription {
  description: string;
  /** The schemas of the body, by media type. */
  content?: Record<string, { schema: z.ZodType | Record<string, never> }>;
}

/** A request whose token, query and JSON body have passed their checks. */
export interface OperationRequest<Input, Result> {
  raw: Request;
  caller: Caller;
  /** The engine's `publicUrl`. Behind a proxy, the address of `raw` is not one that others can use. */
  publicUrl?: string;
  /** The parameters of the path. */
  params: Record<string, string>;
  /** The JSON body. */
  body: unknown;
  /** The fields of the path, the query and the body together. */
  input: Input;
  /** Calls this operation as the caller. */
  run(input: Input): Result;
  /** Calls another operation as the caller, without checking its scope. */
  call<OtherInput, OtherResult>(operation: Callable<OtherInput, OtherResult>, input: NoInfer<OtherInput>): OtherResult;
  /** Refuses the request unless the caller also has this scope. */
  requireScope(scope: Scope): void;
  /** Reads a `rawBody` as text, up to `limits.requestBytes`. */
  text(): Promise<string>;
  /** Streams a `rawBody` to `consume`, which sets its own size limit. A `limit` error that it throws is sent as 413. */
  bytes<Value>(consume: (bytes: AsyncIterable<Uint8Array>) => Promise<Value>): Promise<Value>;
  /** Sends a file, or the `Range` of it that was asked for. Gives undefined if there is no such file. */
  sendFile(path: string, contentType: string): Promise<Response | undefined>;
  /** Whether the request accepts server-sent events. */
  acceptsEvents: boolean;
  /** Sends server-sent events. The signal aborts when the reader leaves or its token is revoked. */
  sendEvents(source: (signal: AbortSignal) => AsyncGenerator<{ id?: number; data: unknown }>): Response;
}

/** What is needed to call an operation. `types` exists for the compiler only. */
export interface Callable<Input, Result> {
  name: string;
  positional: readonly string[];
  types?: { input: Input; result: Result };
}

/** What the remote client sends. The route's method and path are the defaults. */
export interface RemoteRequest {
  method?: OperationRoute['method'];
  path?: string;
  params?: Record<string, unknown>;
  query?: Record<string, unknown>;
  headers?: Record<string, string>;
  body?: string;
}

export interface RemoteReply {
  status: number;
  /** The parsed JSON body. */
  body: unknown;
}
