import { fstatSync } from 'node:fs';
import type { Piece } from '@claw/core';
import { pipedInput } from '@claw/core/lib';
import { Prompt } from './prompt.ts';
import type { TerminalEvent } from './protocol.ts';
import { type Run, Session } from './session.ts';
import { inert, questionIn, spelledOut } from './text.ts';

const INTERRUPTED = 130;

/** `claw ask`. */
export async function ask(run: Run): Promise<number> {
  const parts = [run.args.join(' '), await pipedInput(run.args.length > 0)];
  const text = parts.filter((part) => part.trim() !== '').join('\n\n');
  if (!text) throw new Error('Say what to ask, as in: claw ask "What is in my workspace?"');
  return converse(run, [text], Prompt.open());
}

/** `claw chat` without a terminal. */
export function chatByLines(run: Run): Promise<number> {
  const { createInterface } = process.getBuiltinModule('node:readline');
  return converse(run, createInterface({ input: process.stdin, crlfDelay: Infinity }));
}

/** Sends each text once the one before has its reply. Only answers go to stdout. */
async function converse(
  run: Run,
  texts: Iterable<string> | AsyncIterable<string>,
  prompt?: Prompt,
): Promise<number> {
  const session = new Session(run, !!prompt);
  const aside = (text: string): void => run.warn(inert(text));

  function onPiece(piece: Piece, missed: boolean): void {
    if (!prompt || !piece.buttons?.length)
      return aside(`${missed ? 'While you were away: ' : ''}${spelledOut(piece)}`);
    void prompt.choose(questionIn(piece), piece.buttons).then(async ({ reply }) => {
      aside((await session.say(reply).reply).text);
    });
  }

  function onEvent(event: TerminalEvent): void {
    if (event.type === 'piece' && event.messages.length === 0) onPiece(event.piece, event.missed);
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
  for await (const text of texts) {
    if (text.trim() === '') continue;
    const reply = await Promise.race([session.say(text).reply, session.failed]);
    if (reply.ending !== 'answered') {
      aside(reply.text);
      code = interrupted ? INTERRUPTED : 1;
    } else if (reply.text) run.print(process.stdout.isTTY ? inert(reply.text) : reply.text);
    if (interrupted) break;
  }
  await session.close();
  return code;
}

function stderrIsDiscarded(): boolean {
  return fstatSync(2).isCharacterDevice() && !process.stderr.isTTY;
}
