/** Sends requests to the worker's API, and turns its errors into `Failure`s. */

import { createParser } from 'eventsource-parser';

import { session } from './session.svelte';
import type { ApiError, ErrorCode, FieldError } from './types';

export class Failure extends Error {
  constructor(
    readonly code: ErrorCode | 'unreachable',
    message: string,
    /** The one value that was refused, if the fault lies in one. */
    readonly field?: FieldError,
  ) {
    super(message);
  }

  static at(path: string, advice: string): Failure {
    return new Failure('invalid', advice, { path, advice });
  }

  static from(thrown: unknown): Failure {
    return thrown instanceof Failure ? thrown : new Failure('internal', String(thrown));
  }
}

export async function send(
  method: string,
  path: string,
  body?: unknown,
  signal?: AbortSignal,
): Promise<Response> {
  const headers = new Headers({ authorization: `Bearer ${session.token ?? ''}` });
  if (session.isDemo) headers.set('x-nightjar-demo', '1');
  if (body !== undefined) headers.set('content-type', 'application/json');
  const response = await fetch(path, { method, headers, signal, body: JSON.stringify(body) }).catch(
    () => {
      throw new Failure(
        'unreachable',
        'the worker does not answer. Check that Nightjar is running',
      );
    },
  );
  if (response.ok) return response;
  const { code, message, field } = (await response.json()) as ApiError;
  throw new Failure(code, message, field);
}

export async function call<T = null>(
  method: string,
  path: string,
  body?: unknown,
  signal?: AbortSignal,
): Promise<T> {
  return (await send(method, path, body, signal)).json() as Promise<T>;
}

/** Calls `onevent` with each event of a stream of JSON, until the stream ends or is aborted. */
export async function readEvents(
  { body }: Response,
  signal: AbortSignal,
  onevent: (event: unknown) => void,
): Promise<undefined> {
  const parser = createParser({ onEvent: ({ data }) => onevent(JSON.parse(data)) });
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  for (
    let part = await reader?.read();
    part?.value && !signal.aborted;
    part = await reader?.read()
  ) {
    parser.feed(part.value);
  }
}

export type Query = Record<string, string | number | undefined>;

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  const text = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return text ? `${path}?${text}` : path;
}
