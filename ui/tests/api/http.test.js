import { describe, expect, test } from 'vitest';

import { Failure, call, withQuery } from '../../src/api/http';
import { session } from '../../src/api/session.svelte';

test.each([
  [{}, '/runs'],
  [{ search: '', status: undefined }, '/runs'],
  [{ offset: 0, limit: 25 }, '/runs?offset=0&limit=25'],
  [{ search: 'a&b #1?' }, '/runs?search=a%26b+%231%3F'],
])('the query %j gives %s', (query, address) => {
  expect(withQuery('/runs', query)).toBe(address);
});

describe('a request', () => {
  test.each([
    { isDemo: false, body: undefined, sent: undefined, type: null, demo: null },
    { isDemo: false, body: { a: 1 }, sent: '{"a":1}', type: 'application/json', demo: null },
    { isDemo: true, body: undefined, sent: undefined, type: null, demo: '1' },
  ])('has its headers, with demo $isDemo and body $body', async (row) => {
    session.signIn('secret');
    session.setDemo(row.isDemo);
    fetch.mockResolvedValue(Response.json({ id: 7 }));

    expect(await call('POST', '/api/x', row.body)).toEqual({ id: 7 });

    const { headers, body } = fetch.mock.lastCall[1];
    expect(body).toBe(row.sent);
    expect(headers.get('authorization')).toBe('Bearer secret');
    expect(headers.get('content-type')).toBe(row.type);
    expect(headers.get('x-nightjar-demo')).toBe(row.demo);
  });

  test('that is refused fails with the code and the field that the worker names', async () => {
    const error = { code: 'invalid', message: 'no', field: { path: 'name', advice: 'Shorter' } };
    fetch.mockResolvedValue(Response.json(error, { status: 422 }));

    const failure = await call('GET', '/api/x').catch((thrown) => thrown);

    expect(failure).toBeInstanceOf(Failure);
    expect(failure).toMatchObject(error);
  });

  test('that gets no answer fails as unreachable', async () => {
    fetch.mockRejectedValue(new TypeError('Failed to fetch'));
    await expect(call('GET', '/api/x')).rejects.toMatchObject({ code: 'unreachable' });
  });
});

test.each([
  [new Failure('conflict', 'changed'), 'conflict', 'changed'],
  [new TypeError('oops'), 'internal', 'TypeError: oops'],
  ['text', 'internal', 'text'],
])('a thrown %s becomes a failure with the code %s', (thrown, code, message) => {
  expect(Failure.from(thrown)).toMatchObject({ code, message });
});
