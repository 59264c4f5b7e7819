import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, type TestContext } from 'vitest';
import type { Channel, Connection, Content, Inbound } from '../contracts/index.ts';
import { type Kernel, type PluginPackage, validate } from '../kernel/index.ts';
import { isNotSent, messageOf } from '../lib/errors.ts';
import { splitMarkdown } from '../kits/channel/split.ts';
import { type TestLink, testLink } from './channel-link.ts';
import { tempDir, testKernel } from './kernel.ts';

/**
 * Plays one person on a channel's platform. Only `plugins`, `say` and `texts` are needed. A test that needs
 * something the driver lacks is skipped.
 */
export interface ChannelDriver {
  /** The channel's plugin, and any that it requires. */
  plugins: PluginPackage[];
  settings?: Record<string, unknown>;
  secrets?: Record<string, string>;

  /** Writes in the one-to-one chat. It must not wait for an answer. */
  say(text: string, kernel: Kernel): unknown;
  /** The messages that have arrived in that chat, as the person sees them. */
  texts(): string[];

  /** The platform keeps a message until the channel acknowledges it. */
  redelivers?: boolean;
  sayInGroup?(text: string, mentionBot: boolean): unknown;
  sayFile?(name: string, bytes: Uint8Array): unknown;
  /** The files that have arrived. */
  files?(): { name: string; bytes: Uint8Array }[];
  /** Presses a button under the newest message. */
  press?(label: string): unknown;
  /** Has the platform turn the next send away for now, as a rate limit does. */
  refuseNextSend?(): unknown;
  /** Has the platform deliver the next send, and lose its answer. */
  loseNextAnswer?(): unknown;
}

/** One connection of the channel under test. */
class Session {
  connection!: Connection;
  readonly link: TestLink;
  readonly driver: ChannelDriver;
  readonly #kernel: Kernel;
  readonly #logs: string[];
  #open = false;

  constructor(name: string, driver: ChannelDriver) {
    this.driver = driver;
    ({ kernel: this.#kernel, logs: this.#logs } = testKernel(driver.plugins, { secrets: driver.secrets }));
    this.link = testLink(name, { ...driver.settings });
    const declared = this.#kernel.list('channels').find((channel) => channel.name === name);
    expect(validate(declared?.declaration.settings ?? {}, this.link.settings)).toEqual([]);
    onTestFinished(() => this.close());
  }

  async connect(): Promise<void> {
    const channel: Channel = await this.#kernel.load('channels', this.link.name);
    this.connection = await channel.connect(this.link);
    this.#open = true;
  }

  async close(): Promise<void> {
    if (this.#open) await this.connection.close();
    this.#open = false;
  }

  say(text: string): unknown {
    return this.driver.say(text, this.#kernel);
  }

  /** Does something as the person, and returns the message that it becomes. */
  async hear(act: () => unknown): Promise<Inbound> {
    const { committed } = this.link;
    const before = committed.length;
    await act();
    await expect.poll(() => committed.length).toBeGreaterThan(before);
    return committed[before]!;
  }

  /** Has the person speak, and returns a way to answer them. */
  async chat(): Promise<(content: Content) => Promise<void>> {
    const { chat, thread } = await this.hear(() => this.say('Hello'));
    const to = { channel: this.link.name, chat, thread };
    return (content) => this.connection.send({ ...content, id: crypto.randomUUID(), to });
  }

  expectNoSecretIn(error: unknown): void {
    const said = [messageOf(error), ...this.#logs, ...this.link.reports, ...this.link.values.values()].join(
      '\n',
    );
    for (const secret of Object.values(this.driver.secrets ?? {})) expect(said).not.toContain(secret);
  }
}

type Clause = [title: string, needs: (keyof ChannelDriver)[], check: (session: Session) => Promise<void>];

const awkward = 'a < b && c > d, "quoted", ünï 字 👩‍👩‍👧';
const bytes = Uint8Array.from({ length: 256 }, (_, index) => index);

const receiving: Clause[] = [
  [
    'messages arrive unchanged and in order, each with an id of its own',
    [],
    async (session) => {
      const texts = [awkward, 'again', 'again'];
      for (const text of texts) await session.hear(() => session.say(text));
      const { committed } = session.link;
      expect(committed.map(({ text }) => text)).toEqual(texts);
      for (const message of committed) {
        expect(message).toMatchObject({ direct: true, sender: { id: committed[0]!.sender.id } });
        expect([message.id, message.chat, message.sender.id]).not.toContain('');
      }
    },
  ],
  [
    'a message whose commit failed is handed over again, with the same id',
    ['redelivers'],
    async (session) => {
      const { link } = session;
      link.commit = async () => {
        if (link.offered.length === 1) throw new Error('The disk is full.');
      };
      const message = await session.hear(() => session.say('Keep this'));
      expect(message).toMatchObject({ id: link.offered[0]!.id, text: 'Keep this' });
    },
  ],
  [
    'a message that is not committed at closing arrives after the next connect, as does one sent in between',
    ['redelivers'],
    async (session) => {
      const { link } = session;
      link.commit = () => Promise.reject(new Error('Claw is stopping.'));
      await session.say('first');
      await expect.poll(() => link.offered).not.toEqual([]);
      await session.close();

      link.commit = async () => {};
      await session.say('second');
      expect(link.committed).toEqual([]);
      await session.connect();
      await expect.poll(() => link.committed.map(({ text }) => text)).toEqual(['first', 'second']);
    },
  ],
  [
    'in a group, only a message for the bot is addressed',
    ['sayInGroup'],
    async (session) => {
      const aside = await session.hear(() => session.driver.sayInGroup!('Lunch?', false));
      const asked = await session.hear(() => session.driver.sayInGroup!('Where?', true));
      expect([aside.direct, aside.addressed ?? false]).toEqual([false, false]);
      expect(asked).toMatchObject({ chat: aside.chat, direct: false, addressed: true });
    },
  ],
  [
    'a file arrives with its name and its bytes',
    ['sayFile'],
    async (session) => {
      const { files = [] } = await session.hear(() => session.driver.sayFile!('data.bin', bytes));
      expect(files.map(({ name }) => name)).toEqual(['data.bin']);
      expect([...(await files[0]!.load())]).toEqual([...bytes]);
    },
  ],
];

const sending: Clause[] = [
  [
    'text is delivered as text, whatever it means to the platform',
    [],
    async (session) => {
      const send = await session.chat();
      await send({ text: awkward });
      await expect.poll(() => session.driver.texts()).toEqual([awkward]);
    },
  ],
  [
    'every piece that fits the stated limits is taken',
    [],
    async (session) => {
      const { limits } = session.connection;
      const numbers = Array.from({ length: 1500 }, (_, index) => `n${index}.`);
      const text = numbers.map((number, index) => (index % 7 ? `${number} &` : `**${number}**`)).join(' ');
      const send = await session.chat();
      const pieces = splitMarkdown(text, limits.length ?? Infinity, limits.measure?.bind(limits));
      for (const piece of pieces) await send({ text: piece });
      await expect
        .poll(() =>
          session.driver
            .texts()
            .join(' ')
            .match(/n\d+\./g),
        )
        .toEqual(numbers);
    },
  ],
  [
    'a file is delivered with its name and its bytes',
    ['files'],
    async (session) => {
      const path = join(tempDir(), 'kept');
      writeFileSync(path, bytes);
      const send = await session.chat();
      await send({ text: '', files: [{ name: 'my résumé.bin', mime: 'application/octet-stream', path }] });
      const arrived = (): unknown => session.driver.files!().map((file) => [file.name, [...file.bytes]]);
      await expect.poll(arrived).toEqual([['my résumé.bin', [...bytes]]]);
    },
  ],
  [
    "a press becomes a message with the button's reply",
    ['press'],
    async (session) => {
      const send = await session.chat();
      await send({
        text: 'May I?',
        buttons: ['Yes', 'No'].map((label) => ({ label, reply: `/say ${label}` })),
      });
      const { chat, sender } = session.link.committed[0]!;
      expect(await session.hear(() => session.driver.press!('No'))).toMatchObject({
        chat,
        sender,
        text: '/say No',
      });
    },
  ],
  [
    'a send that the platform turned away is reported as not sent, and is left for the outbox to repeat',
    ['refuseNextSend'],
    async (session) => {
      const send = await session.chat();
      await session.driver.refuseNextSend!();
      const error = await send({ text: 'Refused' }).catch((thrown: unknown) => thrown);
      expect(error).toMatchObject({ name: 'NotSent', retry: expect.not.stringMatching('never') });
      expect(session.driver.texts()).toEqual([]);
      session.expectNoSecretIn(error);
    },
  ],
  [
    'a send whose answer was lost is never called not sent, nor delivered twice',
    ['loseNextAnswer'],
    async (session) => {
      const send = await session.chat();
      await session.driver.loseNextAnswer!();
      const error = await send({ text: 'Once' }).catch((thrown: unknown) => thrown);
      expect(isNotSent(error)).toBe(false);
      expect(session.driver.texts()).toEqual(['Once']);
      session.expectNoSecretIn(error);
    },
  ],
];

/**
 * Declares the tests that every channel must pass. `makeDriver` runs once in each of them. `textOnly` is for
 * a platform with no groups, files, buttons or refusals, and leaves their tests out. `lacks` does so for
 * single abilities.
 */
export function channelContract(
  name: string,
  makeDriver: () => ChannelDriver | Promise<ChannelDriver>,
  { textOnly = false, lacks = [] }: { textOnly?: boolean; lacks?: (keyof ChannelDriver)[] } = {},
): void {
  describe(`the channel contract, for ${name}`, () => {
    for (const [title, needs, check] of [...receiving, ...sending]) {
      if (needs.some((need) => textOnly || lacks.includes(need))) continue;
      test(title, async (context: TestContext) => {
        const driver = await makeDriver();
        for (const need of needs) context.skip(!driver[need], `The driver has no ${need}.`);
        const session = new Session(name, driver);
        await session.connect();
        await check(session);
      });
    }
  });
}
