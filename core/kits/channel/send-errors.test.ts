import { expect, test } from 'vitest';
import type { NotSent } from '../../contracts/index.ts';
import { notSent } from '../../lib/errors.ts';
import { refusalOfStatus, type SendFailure, sortSendError } from './send-errors.ts';

const retryOf = (error: unknown, failure?: SendFailure) => (sortSendError(error, failure) as NotSent).retry;

test('only a status that says no makes a send not sent', () => {
  const retries = [429, 401, 400, 403, 302, 500].map((status) =>
    retryOf(new Error('No'), { refusal: refusalOfStatus(status) }),
  );
  expect(retries).toEqual(['later', 'later', 'never', 'never', undefined, undefined]);
});

test('a host that is out of reach means not sent only while connecting', () => {
  const failure = (syscall: string) =>
    new TypeError('fetch failed', {
      cause: Object.assign(new Error(syscall), { code: 'EHOSTUNREACH', syscall }),
    });
  const retries = ['connect', 'read', 'write'].map((syscall) => retryOf(failure(syscall)));
  expect(retries).toEqual(['later', undefined, undefined]);
});

test('a step before the message may be repeated, unless it was refused for good', () => {
  expect(retryOf(new Error('Cut off'), { beforeMessage: true })).toBe('later');
  expect(retryOf(notSent('never', 'It is gone.'), { beforeMessage: true })).toBe('never');
});
