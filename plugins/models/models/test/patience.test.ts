import { describe, expect, test } from 'vitest';
import type { Answer } from '../../../../test/fakes/model-server.ts';
import { quickHomeWithModel } from '../../../../test/support/in-process.ts';
import { end, homeWithTelegram, lastSaid } from '../../../../test/support/telegram.ts';

const outage = { status: 503, error: 'Overloaded.', headers: { 'retry-after-ms': '50' } };
const limited = { status: 429, error: 'Please try again in 10ms.' };
const echo = (request) => `re: ${lastSaid(request)}`;

async function chatInOutage(config = {}) {
  const { home, model, ann, admit } = await homeWithTelegram(config);
  await admit(ann, '--owner');
  model.always(outage);
  const gateway = await home.gateway();
  const heard = (pattern: RegExp) => ann.sent.map(({ text }) => text).filter((text) => pattern.test(text));
  ann.say('one');
  await expect.poll(() => heard(/not answering[^]*Overloaded/)).toHaveLength(1);
  return { home, model, ann, gateway, heard };
}

describe('in an outage', () => {
  test('a chat is told once, and its messages are answered in order, past the time limit of a turn', async () => {
    const { model, ann, heard } = await chatInOutage({ timeoutSeconds: 3 });
    ann.say('two');
    ann.say('/status');
    await expect.poll(() => heard(/Model: failing.*Overloaded/)).toHaveLength(1);
    // Each of these requests is followed by a wait of 50 ms.
    await expect.poll(() => model.requests.length).toBeGreaterThan(70);

    model.always(echo);
    await expect.poll(() => heard(/^re:/)).toEqual(['re: one', 're: two']);
    expect(heard(/not answering|went wrong/)).toHaveLength(1);
    expect((await ann.ask('/status')).text).not.toContain('failing');
  });

  test.each(['SIGTERM', 'SIGKILL'] as const)('the wait goes on after %s', async (signal) => {
    const { home, model, ann, gateway, heard } = await chatInOutage();
    // Its reply comes after the notice has been recorded as sent.
    await ann.ask('/status');
    await end(gateway, signal);
    model.requests.length = 0;
    await home.gateway();
    await expect.poll(() => model.requests.length).toBeGreaterThan(3);

    model.always(echo);
    await expect.poll(() => heard(/^re:/)).toEqual(['re: one']);
    expect(heard(/not answering|went wrong/)).toHaveLength(1);
  });

  test('/stop ends the wait', async () => {
    const { ann, heard } = await chatInOutage();
    ann.say('/stop');
    await expect.poll(() => heard(/^Stopped/)).toHaveLength(1);
  });

  test('the wait has a limit', async () => {
    const { heard } = await chatInOutage({ modelOutageMinutes: 0.02 });
    await expect.poll(() => heard(/stopped waiting[^]*\/retry/)).toHaveLength(1);
  });

  test('`claw ask` and the HTTP API get an error', async () => {
    const { home, model } = await homeWithTelegram();
    model.always(outage);
    const token = await home.run('gateway', 'token');
    const { url } = await home.gateway();
    expect(await home.try('ask', 'hi')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Overloaded'),
    });
    const response = await fetch(`${url}/v1/chat/completions`, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body: JSON.stringify({ model: 'main', messages: [{ role: 'user', content: 'hi' }] }),
    });
    expect(await response.text()).toContain('Overloaded');
  });
});

test('a rate limit is waited out for `claw ask` too, which is told once', async () => {
  const { home, model } = await quickHomeWithModel();
  model.script(...Array.from({ length: 7 }, () => limited), 'At last.');
  const { stdout, stderr } = await home.try('ask', 'hi');
  expect([stdout, stderr.match(/rate-limited/g)?.length]).toEqual(['At last.\n', 1]);
});

test('the doctor knows of a key that was refused in another process, until the model answers', async () => {
  const { home, model } = await quickHomeWithModel();
  model.always({ status: 401 });
  await home.try('ask', 'hi');
  await home.try('ask', 'hi');
  expect((await home.try('doctor')).stdout).toMatch(/2 requests in a row failed[^]*wants a key/);
  model.always('ok');
  expect((await home.try('doctor')).stdout).not.toContain('in a row');
});

describe('an empty answer after a call', () => {
  const writing: Answer = { text: 'I have saved it.', calls: [['write', { path: 'a.txt', content: 'a' }]] };

  test('is met with one request for the reply', async () => {
    const { home, model } = await quickHomeWithModel();
    model.script(writing, '', 'Saved.');
    expect(await home.run('ask', 'Save it')).toBe('Saved.');
    expect(lastSaid(model.requests[2])).toContain('final reply');
  });

  test('that repeats gives way to what the model said before', async () => {
    const { home, model } = await quickHomeWithModel();
    model.script(writing, '', '');
    expect(await home.run('ask', 'Save it')).toBe('I have saved it.');
    expect(model.requests).toHaveLength(3);
  });
});
