import { fstatSync } from 'node:fs';
import type { OpenQuestion } from '@claw/core';
import { pipedInput } from '@claw/core/lib';
import { Prompt } from './prompt.ts';
import type { TerminalEvent, Words } from './protocol.ts';
import { type Run, Session } from './session.ts';
import { inert, QUESTION_LOST, spelledOut } from './text.ts';

const INTERRUPTED = 130;

/** `claw ask`. Only what is typed is the owner's word. */
export async function ask(run: Run): Promise<number> {
  const typed = run.args.join(' ');
  const piped = await pipedInput(run.args.length > 0);
  const enclosed = piped.trim() === '' ? undefined : piped;
  if (typed.trim() !== '') return converse(run, [{ text: typed, enclosed }], Prompt.open());
  if (!enclosed) throw new Error('Say what to ask, as in: claw ask "What is in my workspace?"');
  return converse(run, [{ text: enclosed, untrusted: true }], Prompt.open());
}

/** `claw chat` without a terminal. */
export function chatByLines(run: Run): Promise<number> {
  const { createInterface } = process.getBuiltinModule('node:readline');
  const lines = createInterface({ input: process.stdin, crlfDelay: Infinity })[Symbol.asyncIterator]();
  const untrusted = !process.stdin.isTTY || undefined;
  async function* messages(): AsyncGenerator<Words> {
    for await (const text of lines) if (text.trim() !== '') yield { text, untrusted };
  }
  return converse(run, messages());
}

/** Sends each message once the one before has its reply. Only answers go to stdout. */
async function converse(
  run: Run,
  messages: Iterable<Words> | AsyncIterable<Words>,
  prompt?: Prompt,
): Promise<number> {
  const session = new Session(run, !!prompt);
  const aside = (text: string): void => run.warn(inert(text));

  function onQuestion(question: OpenQuestion): void {
    if (!prompt) return aside(waitingFor(question));
    prompt.add(question, (text) => {
      void session.say({ text }).reply.then((reply) => reply.text && aside(reply.text));
    });
  }

  function onEvent(event: TerminalEvent): void {
    if (event.type === 'piece' && event.messages.length === 0)
      aside(`${event.missed ? 'While you were away: ' : ''}${spelledOut(event.piece)}`);
    if (event.type === 'question') onQuestion(event.question);
    if (event.type === 'settled') prompt?.settle(event.code, event.text);
    if (event.type === 'attached') prompt?.settle(undefined, QUESTION_LOST);
    if (event.type === 'queued' && process.stderr.isTTY) aside(`Queued while claw works on ${event.behind}.`);
    if (event.type !== 'activity' || event.activity.type !== 'tool') return;
    const { line, state, stalled } = event.activity;
    if (stalled || (process.stderr.isTTY && state !== 'done'))
      aside(state === 'failed' ? `${line} (failed)` : line);
  }

  let interrupted = false;
  process.once('SIGINT', () => {
    if (session.waiting.length === 0) process.exit(INTERRUPTED);
    interrupted = true;
    session.cancel();
  });

  let code = 0;
  session.attach(onEvent, { muted: stderrIsDiscarded() });
  for await (const words of messages) {
    const reply = await Promise.race([session.say(words).reply, session.failed]);
    if (reply.ending !== 'answered') {
      aside(reply.text);
      code = interrupted ? INTERRUPTED : 1;
    } else if (reply.text) run.print(process.stdout.isTTY ? inert(reply.text) : reply.text);
    if (interrupted) break;
  }
  await session.close();
  return code;
}

function waitingFor({ title, detail, asker, choices }: OpenQuestion): string {
  const how = `Answer it in a chat, or with: ${choices.map(({ reply }) => `claw ask ${reply}`).join(', or ')}`;
  return ['Waiting for your answer.', title, detail, asker, how].join('\n');
}

function stderrIsDiscarded(): boolean {
  return fstatSync(2).isCharacterDevice() && !process.stderr.isTTY;
}
