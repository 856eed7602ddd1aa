import { expect, test } from 'vitest';

import { Failure } from '../../src/api/http';
import { Form } from '../../src/lib/form.svelte';

test.each([
  ['repos.0.model', 'repos.0.model', true],
  ['repos.0.verify', 'repos.0.verify.2', true],
  ['repos.*.name', 'repos.3.name', true],
  ['repos.*.name', 'repos.3.model', false],
  ['repos.1', 'repos.10.model', false],
  ['repos.0.model', 'repos.0', false],
])('the field %s shows a refusal of %s: %s', (field, refused, isShown) => {
  const failure = Failure.at(refused, 'Try another.');
  const form = new Form(() => failure);
  form.addField(field);

  expect(form.adviceFor(field)).toBe(isShown ? 'Try another.' : undefined);
  expect(form.otherFailure).toBe(isShown ? undefined : failure);
});

test('the form shows a refusal once its field has left the page', () => {
  const failure = Failure.at('name', 'Try another.');
  const form = new Form(() => failure);
  const removeField = form.addField('name');

  removeField();

  expect(form.otherFailure).toBe(failure);
});
