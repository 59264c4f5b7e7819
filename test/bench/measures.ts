import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { type FakeOpenAI, startOpenAI } from '../fakes/openai.ts';
import { type Chat, fakeTelegram } from '../fakes/telegram.ts';
import { billFor } from './bill.ts';
import { article, DAYS } from './days.ts';
import { end, median, residentMiB, timed, until } from './processes.ts';
import { type Installed, PORT, type Subject } from './subjects.ts';

const SKILLS = 3000;
const GATEWAY = `http://127.0.0.1:${PORT}`;

export const MEASURES = {
  chat: { title: 'Billed input for a day of chat', unit: '', target: '2.4x' },
  research: { title: 'The same for a day of research', unit: '', target: '2x' },
  coding: { title: 'The same for a day of coding', unit: '', target: '2x' },
  cold: { title: 'Cold one-shot turn', unit: 'ms', target: '30x, and 2x pi' },
  ready: { title: 'Start to ready, Telegram on', unit: 'ms', target: '25x' },
  idle: { title: 'Idle memory after a turn, Telegram on', unit: 'MiB', target: '10x' },
  warm: { title: 'Warm turn over HTTP', unit: 'ms', target: '15x' },
  burst: { title: '50 conversations at once', unit: 'turns/s', target: '40x', higherIsBetter: true },
  recovery: { title: 'First answer after `kill -9`', unit: 'ms', target: '20x' },
  tokens: { title: 'Tokens sent for "hi"', unit: '', target: 'at most 2,400' },
  skillTokens: { title: 'The same with 3,000 skills', unit: '', target: 'at most 4,800' },
  skillList: { title: 'Listing 3,000 skills', unit: 'ms', target: '3x' },
  size: { title: 'Installed size, Node aside', unit: 'MiB', target: '10x' },
};

export type Figures = Partial<Record<keyof typeof MEASURES, number>>;

/** With no `runs`, only the bills, which do not depend on the machine. */
export async function measure(subject: Subject, scratch: string, runs: number): Promise<Figures> {
  const [model, telegram] = await Promise.all([startOpenAI(), fakeTelegram()]);
  const owner = telegram.user('Owner');
  const setUp = (name: string) => {
    mkdirSync(join(scratch, name), { recursive: true });
    const fakes = {
      modelUrl: model.url,
      telegram: { url: telegram.url, token: telegram.token, owner: owner.id },
    };
    return subject.setUp(join(scratch, name), fakes);
  };
  try {
    const bills = await measureBills(await setUp('days'), model);
    if (runs === 0) return bills;
    const plain = await setUp('plain');
    return {
      ...bills,
      size:
        Number.parseInt(
          /\d+\ttotal/.exec(execFileSync('du', ['-skc', ...subject.files()], { encoding: 'utf8' }))[0],
        ) / 1024,
      tokens: await tokensForHi(plain, model),
      cold: await median(runs, () => timed(() => plain.ask('hi'))),
      ...(plain.gateway && (await measureGateway(plain, model, owner, runs))),
      ...(await measureSkills(await setUp('skills'), model, runs)),
    };
  } finally {
    await Promise.all([model.close(), telegram.close()]);
  }
}

/** With o200k: the tools as JSON, and the text of the messages. */
async function tokensForHi(product: Installed, model: FakeOpenAI): Promise<number> {
  model.requests.length = 0;
  await product.ask('hi');
  const { messages, tools = [] } = model.requests[0];
  const parts = messages.flatMap(({ content }) =>
    typeof content === 'string' ? content : content.map(({ text }) => text),
  );
  return [JSON.stringify(tools), ...parts].reduce((sum, text) => sum + countTokens(text), 0);
}

async function measureBills(product: Installed, model: FakeOpenAI): Promise<Figures> {
  if (!product.gateway) return {};
  const server = createServer(({ url }, response) =>
    response.writeHead(200, { 'content-type': 'text/html' }).end(article(url!.slice(1))),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const site = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  await product.prepareDays!(site);
  const access = await product.gateway();
  const gateway = access.start();
  try {
    await until(isReady);
    const bills: Figures = {};
    for (const [name, day] of Object.entries(DAYS))
      bills[name] = await billFor(day, { product, model, site, say: (text) => say(access, name, text) });
    return bills;
  } finally {
    await end(gateway, 'SIGKILL');
    server.close();
  }
}

function isReady(): Promise<boolean> {
  return fetch(`${GATEWAY}/readyz`).then(
    ({ ok }) => ok,
    () => false,
  );
}

/** Returns the answer, or else all that came back. */
async function say(
  { token, agent }: { token: string; agent: string },
  user: string,
  content: string,
): Promise<string> {
  const response = await fetch(`${GATEWAY}/v1/chat/completions`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body: JSON.stringify({ model: agent, user, messages: [{ role: 'user', content }] }),
  });
  const body = await response.json();
  return body.choices?.[0].message.content ?? JSON.stringify(body);
}

async function measureSkills(product: Installed, model: FakeOpenAI, runs: number): Promise<Figures> {
  for (let number = 0; number < SKILLS; number++) {
    const name = `skill-${String(number).padStart(4, '0')}`;
    const description = `Handles task number ${number} from start to end. Use it when the user asks for that task or one like it.`;
    mkdirSync(join(product.skillsDir, name), { recursive: true });
    writeFileSync(
      join(product.skillsDir, name, 'SKILL.md'),
      `---\nname: ${name}\ndescription: ${description}\n---\nDo it.\n`,
    );
  }
  return {
    skillTokens: await tokensForHi(product, model),
    skillList: product.listSkills && (await median(runs, () => timed(() => product.listSkills()))),
  };
}

async function measureGateway(
  product: Installed,
  model: FakeOpenAI,
  owner: Chat,
  runs: number,
): Promise<Figures> {
  const { token, agent, ...launch } = await product.gateway();
  let gateway;

  async function restart() {
    if (gateway) await end(gateway, 'SIGTERM');
    return timed(() => ((gateway = launch.start()), until(isReady)));
  }

  async function turn(user: string) {
    const reply = await say({ token, agent }, user, 'hi');
    if (reply !== 'ok') throw new Error(`The turn failed: ${reply}`);
  }

  /** Kills the gateway while the model holds a Telegram message, and times the answer from the new start. */
  async function recover() {
    const held = Promise.withResolvers<void>();
    model.script(() => (held.resolve(), new Promise(() => {})));
    const answers = () => owner.texts.filter((text) => text === 'ok').length;
    const before = answers();
    owner.say('Still there?');
    await held.promise;
    await end(gateway, 'SIGKILL');
    const ms = await timed(() => ((gateway = launch.start()), until(() => answers() > before)));
    await sleep(2000);
    return ms;
  }

  try {
    // The first start migrates and fills caches.
    await restart();
    const ready = await median(runs, restart);
    await owner.ask('hi');
    await sleep(30_000);
    const idle = residentMiB(gateway);

    await median(5, () => timed(() => turn('warm')));
    const warm = await median(30, () => timed(() => turn('warm')));
    const everyone = () => Promise.all(Array.from({ length: 50 }, (_, index) => turn(`user-${index}`)));
    const burst = 50_000 / (await median(runs, () => timed(everyone)));
    return { ready, idle, warm, burst, recovery: await median(Math.min(runs, 3), recover) };
  } finally {
    await end(gateway, 'SIGKILL');
  }
}
