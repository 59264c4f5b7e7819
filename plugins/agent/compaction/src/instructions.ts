import type { Message } from '@claw/core';
import { looksTyped, sentencesOf, tokensIn } from '@claw/core/lib/conversation';

/** Something the user said that may still bind the agent. */
export interface Instruction {
  text: string;
  /** 2 if the model picked it out, 1 if it is worded as a rule, 0 if it only might be one. */
  weight: number;
  /** Its message may hold a pasted text, so the words may be someone else's. */
  doubtful?: true;
}

const MAX_INSTRUCTION_CHARS = 500;
/** Of a pasted document, only the words before and after it are the user's own. */
const EDGE_CHARS = 1000;

const RULES = [
  /\b(always|never|from now on|going forward|in (the )?future|every time|whenever|at all times|under no circumstances)\b/i,
  /\b(remember (that|to|this)|call me|(standing|important) (rule|instruction)|without (asking|my|checking))\b/i,
  /\b(ask|confirm|check with|wait for)\b.{0,40}\b(before|first)\b|\b(don['’]t|do not)\b.{0,80}\b(until|unless|ever)\b/i,
  /(?<!\p{L})(toujours|jamais|désormais|siempre|nunca|sempre|immer|niemals|ab jetzt|всегда|никогда)(?!\p{L})/iu,
  /总是|永远|始终|以后|今后|务必|千万|常に|必ず|絶対|今後|これから|항상|절대/,
];
const HINTS = [
  /\b(don['’]t|do not|must|only|make sure|prefer|avoid|rule|instruction)\b|^(please )?(answer|reply|respond|speak|sign|stop)\b/i,
  /不要|必须|ないで|마세요/,
];

/** What people said in these messages, in their own words. Results of tools and other programs do not count. */
export function spoken(messages: Message[]): string[] {
  return messages.flatMap((message) => {
    if (message.role !== 'user' || message.untrusted || message.origin === 'automatic') return [];
    const prose = message.text.replaceAll(/^```[^]*?^```|^>.*/gm, '');
    return prose.length > 2 * EDGE_CHARS
      ? `${prose.slice(0, EDGE_CHARS)}\n${prose.slice(-EDGE_CHARS)}`.toWellFormed()
      : prose;
  });
}

/**
 * The instructions in one message, in the order in which they were said. `quotes` are the model's picks. Each
 * is a whole sentence of the user's, so the model can neither add a word nor leave a "not" out.
 */
export function findInstructions(said: string, quotes: string[]): Instruction[] {
  const picks = quotes
    .map((quote) => quote.replaceAll(/^["“]|["”]$/g, ''))
    .filter((pick) => pick.length > 3 && said.includes(pick));
  const doubtful = !looksTyped(said) || undefined;
  return sentencesOf(said).flatMap((text) => {
    const picked = picks.some((pick) => text.includes(pick) || pick.includes(text));
    const weight = picked ? 2 : weightByWording(text);
    return weight === undefined || text.length > MAX_INSTRUCTION_CHARS ? [] : { text, weight, doubtful };
  });
}

/** This needs no model, so it holds when the summary fails. */
function weightByWording(sentence: string): number | undefined {
  if (/[?？]$/.test(sentence)) return undefined;
  if (RULES.some((rule) => rule.test(sentence))) return 1;
  return HINTS.some((hint) => hint.test(sentence)) ? 0 : undefined;
}

/**
 * Drops repeats, and then the least likely instructions until the rest fit. Among equals it drops from the
 * middle: the first ones set the ground rules, and the last ones correct them.
 */
export function fitInstructions(found: Instruction[], budget: number): Instruction[] {
  const byText = new Map<string, Instruction>();
  for (const { text, weight, doubtful } of found) {
    const earlier = byText.get(text) ?? { weight, doubtful };
    // One that is said again moves to the end, after any that it takes back.
    byText.delete(text);
    byText.set(text, {
      text,
      weight: Math.max(weight, earlier.weight),
      doubtful: doubtful && earlier.doubtful,
    });
  }
  const all = [...byText.values()];

  const claims = [...Map.groupBy(all, ({ weight }) => weight).values()].flatMap((equals) =>
    equals.map((instruction, index) => ({ instruction, depth: Math.min(index, equals.length - 1 - index) })),
  );
  claims.sort((a, b) => b.instruction.weight - a.instruction.weight || a.depth - b.depth);
  const kept = new Set(
    claims
      .filter(({ instruction }) => (budget -= tokensIn(instruction.text) + 1) >= 0)
      .map(({ instruction }) => instruction),
  );
  return all.filter((instruction) => kept.has(instruction));
}
