// The soak's people and its model: conversations over HTTP and on Telegram, each sending as fast as it is answered.
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fetchBytes } from '@claw/core/lib/http';
import { startOpenAI } from '../fakes/openai.ts';
import { fakeTelegram } from '../fakes/telegram.ts';

export const CLAW = join(import.meta.dirname, '../../cli/bin/claw.js');
const TOKEN = 'the-token-of-the-soak-and-of-nothing-else';
const API_CONVERSATIONS = 8;
const CHATS = 4;
/** Small, so that each conversation is compacted every few dozen turns. */
const WINDOW = 8000;
const PATIENCE_MS = 600_000;

export async function setUp(home: string) {
  const [model, telegram] = await Promise.all([
    startOpenAI({ dialect: 'vllm', window: WINDOW }),
    fakeTelegram(),
  ]);
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    CLAW_GATEWAY_TOKEN: TOKEN,
    TELEGRAM_BOT_TOKEN: telegram.token,
  };
  const config = {
    version: 1,
    model: 'custom/test-model',
    providers: { custom: { baseUrl: model.url } },
    channels: { telegram: { apiRoot: telegram.url } },
    dailyCaps: { owner: 'off', guest: 'off' },
  };
  mkdirSync(join(home, '.claw/agents/main'), { recursive: true });
  writeFileSync(join(home, '.claw/config.yaml'), JSON.stringify(config));
  writeFileSync(join(home, '.claw/agents/main/list.txt'), 'Milk and bread.');
  const chats = Array.from({ length: CHATS }, (_, index) => telegram.user(`Person${index}`));
  for (const [index, { id }] of chats.entries()) {
    const role = index === 0 ? ['--owner'] : [];
    execFileSync(process.execPath, [CLAW, 'pair', 'add', 'telegram', String(id), ...role], { env });
  }

  const counts = { turns: 0, 'on Telegram': 0, 'file tool calls': 0, 'shell commands': 0, compactions: 0 };
  model.always(({ messages, tools }) => {
    // The fakes keep all that they see.
    for (const kept of [
      model.requests,
      model.headers,
      telegram.calls,
      telegram.sent,
      telegram.typing,
      telegram.drafts,
    ])
      kept.length = 0;
    if (!tools?.length) return (counts.compactions++, '## Summary\nThey talked.');
    const { role, content } = messages.at(-1);
    if (role === 'tool') return content.includes('Milk') ? 'Done.' : `The tool failed: ${content}`;
    if (content.endsWith('Run it.'))
      return (counts['shell commands']++, [['shell', { command: 'cat list.txt' }]]);
    if (content.endsWith('Read it.')) return (counts['file tool calls']++, [['read', { path: 'list.txt' }]]);
    return 'Done.';
  });

  async function overHttp(url: string, user: string, text: string, number: number) {
    const wish = number % 500 === 0 ? ' Run it.' : number % 5 === 0 ? ' Read it.' : '';
    const request = {
      method: 'POST',
      headers: { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' },
      body: JSON.stringify({ model: 'main', user, messages: [{ role: 'user', content: text + wish }] }),
    };
    const { bytes } = await fetchBytes(new URL('/v1/chat/completions', url), {
      ...request,
      timeoutMs: PATIENCE_MS,
    });
    return JSON.parse(bytes.toString()).choices?.[0].message.content ?? bytes.toString();
  }

  /** Resolves once this many more turns have been answered. */
  async function run(url: string, turns: number) {
    const last = counts.turns + turns;
    const people = [
      ...chats.map((chat) => async (text) => (counts['on Telegram']++, (await chat.ask(text)).text)),
      ...Array.from(
        { length: API_CONVERSATIONS },
        (_, index) => (text, number) => overHttp(url, `user-${index}`, text, number),
      ),
    ];
    const talk = async (say) => {
      while (counts.turns < last) {
        const number = ++counts.turns;
        const answer = await say(`Message ${number}. ${'Some more words. '.repeat(20)}`, number);
        if (answer !== 'Done.') throw new Error(`Turn ${number} was answered with: ${answer}`);
      }
    };
    await Promise.all(people.map(talk));
  }

  return {
    env,
    run,
    summary: () =>
      Object.entries(counts)
        .map(([what, count]) => `${count.toLocaleString('en')} ${what}`)
        .join(', '),
    close: () => Promise.all([model.close(), telegram.close()]),
  };
}
