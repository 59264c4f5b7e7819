import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { dirname } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Home, homeWithModel } from '../../../../test/support/home.ts';
import { end, homeWithTelegram } from '../../../../test/support/telegram.ts';
import { WebClient, webLink } from '../../../../test/support/web.ts';

const PUBLIC = 'https://claw.example.com';

/** `fetch` cannot set Host. */
async function ask(url, headers, body) {
  const form = body && { 'content-type': 'application/x-www-form-urlencoded' };
  const sent = request(url, { method: body ? 'POST' : 'GET', headers: { ...headers, ...form } });
  const [response] = await once(sent.end(body), 'response');
  return response.resume();
}

test('claw web starts the gateway and opens a link that signs in, until --sign-out', async () => {
  const home = new Home();
  onTestFinished(() => home.run('gateway', 'stop'));
  const [opener] = ['xdg-open', 'open'].map((name) => {
    const path = home.write(
      `bin/${name}`,
      '#!/bin/sh\ncd "${0%/*}" && printf %s "$1" > new && mv new opened\n',
    );
    chmodSync(path, 0o755);
    return path;
  });
  Object.assign(home.env, { DISPLAY: ':0', PATH: `${dirname(opener)}:${home.env.PATH}` });
  expect(await home.run('web')).toContain('Opening your browser');
  const opened = `${dirname(opener)}/opened`;
  await expect.poll(() => existsSync(opened)).toBe(true);
  const client = await WebClient.signIn(readFileSync(opened, 'utf8'));

  expect(await home.run('web', '--sign-out')).toBe('Signed out 1 browser.');
  expect((await client.request('welcome')).status).toBe(401);
});

test('behind a proxy nobody counts as local, and /web sends a link that the model never sees', async () => {
  const { home, model, ann, telegram, admit } = await homeWithTelegram({
    gateway: { port: 0, publicUrl: PUBLIC, allowedOrigins: ['https://tool.example.com'] },
  });
  const bob = telegram.user('Bob');
  await admit(ann, '--owner');
  await admit(bob);
  const { url } = await home.gateway();
  bob.say('/web');
  ann.say('/web');
  await expect.poll(() => bob.texts).toEqual(['Only the owner can use that command.']);
  await expect.poll(() => ann.texts).toHaveLength(2);
  const [link, code] = /^https:\/\/claw\.example\.com\/#link=(\w+)$/.exec(ann.texts[0]);
  ann.say(`What is ${link}?`);
  await expect.poll(() => model.requests).toHaveLength(1);
  const kept = [model.requests, await home.json('receipts'), await home.run('history', 'export')];
  expect(JSON.stringify(kept)).not.toContain(code);

  const proxied = { host: 'claw.example.com', origin: PUBLIC, 'x-forwarded-for': '127.0.0.1' };
  const signedIn = await ask(`${url}/web/api/sign-in`, proxied, `code=${code}`);
  expect(signedIn.headers['set-cookie'][0].split('; ')).toEqual(
    expect.arrayContaining(['HttpOnly', 'Secure', 'SameSite=Strict']),
  );

  const { headers } = await WebClient.signIn((await webLink(home)).replace(PUBLIC, url));
  const status = async (given) => (await ask(`${url}/web/api/welcome`, given)).statusCode;
  expect(await status(headers)).toBe(200);
  for (const given of [{}, proxied, { cookie: headers.cookie }, { 'x-claw-key': headers['x-claw-key'] }])
    expect(await status(given)).toBe(401);
  for (const given of [
    { host: 'other.example.com' },
    { origin: 'http://127.0.0.1:1' },
    { origin: 'http://claw.example.com' },
    { origin: 'https://tool.example.com', 'sec-fetch-site': 'cross-site' },
  ])
    expect(await status({ ...headers, ...given })).toBe(403);
  expect((await ask(`${url}/v1/models`, headers)).statusCode).toBe(401);
  expect((await ask(url, {})).headers['content-security-policy']).toContain("default-src 'none'");
});

test('a printed link is masked in the chat, and void once a restart has forgotten to mask it', async () => {
  const { home, model } = await homeWithModel();
  const gateway = await home.gateway();
  const code = (await webLink(home)).split('#link=')[1];
  await home.run('ask', `Why does /#link=${code} not open?`);
  expect(JSON.stringify([model.requests, await home.json('receipts')])).not.toContain(code);

  await end(gateway, 'SIGKILL');
  const { url } = await home.gateway();
  expect((await new WebClient(url).request('sign-in', { code })).status).toBe(401);
});
