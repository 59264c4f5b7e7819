// The built gateway and the real pi, between a fake Telegram and a fake model.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { needsSandbox } from '../../../../test/support/sandbox.ts';
import { end, homeWithTelegram } from '../../../../test/support/telegram.ts';
import { bash, PATH, PNG, waitFor } from './support.ts';

needsSandbox();

const KEY = 'sk-test-4f9a1c7e2b8d6035';

test('pi answers a routed Telegram message with its tool lines shown, holds no key, and survives a crash of claw', async () => {
  const { home, model, telegram, ann, admit } = await homeWithTelegram({}, { apiKey: KEY });
  Object.assign(home.env, { PATH, MODEL_KEY: KEY });
  home.configure({
    providers: { custom: { baseUrl: model.url, apiKeyEnv: 'MODEL_KEY' } },
    agents: { work: { engine: 'pi', engineCommand: ['pi', '-p', '--mode', 'json', '{{BodyStripped}}'] } },
    routes: [{ sender: ann.id, agent: 'work' }],
  });
  home.write('agents/work/notes.txt', `The key is ${KEY}`);
  await admit(ann, '--owner');
  const gateway = await home.gateway();

  model.script(bash(`cat notes.txt; env | grep -c sk-test; ${waitFor('go')}`), 'It holds a key.');
  const answer = ann.ask('@notes.txt --help', { file: { kind: 'photo', bytes: PNG } });
  await expect.poll(() => telegram.drafts.at(-1)?.text).toContain('💻 bash cat notes.txt');
  home.write('agents/work/go', '');
  expect((await answer).text).toBe('It holds a key.');
  expect(JSON.stringify(model.requests[0].messages.at(-1))).toMatch(/@notes.txt --help.*data:image\/png/);
  expect(model.requests[1].messages.at(-1).content).toMatch(/^The key is \S.*0\n$/);
  expect((await ann.ask('/usage')).text).toMatch(/Last turn: [1-9][\d,]+ tokens in/);

  model.script(bash(`echo ran >> log; ${waitFor('never')}`), 'It had run.');
  ann.say('Now deploy.');
  await expect.poll(() => existsSync(join(home.dir, 'agents/work/log'))).toBe(true);
  await end(gateway, 'SIGKILL');
  await home.gateway();
  await expect.poll(() => ann.texts.at(-1)).toMatch(/I was interrupted[^]*\/retry/);
  expect((await ann.ask('/retry')).text).toBe('It had run.');
  expect(home.read('agents/work/log')).toBe('ran\n');

  expect(await home.json('usage', '--by', 'agent')).toMatchObject([{ agent: 'work', calls: 4 }]);
  const database = ['', '-wal'].map((end) => home.read(`state/claw.sqlite${end}`)).join('');
  expect(database).toContain('The key is');
  expect(database + JSON.stringify([model.requests, telegram.drafts, ann.texts])).not.toContain(KEY);
});
