import { isDeepStrictEqual } from 'node:util';
import type { AssistantMessage, Log, ModelError } from '@claw/core';
import { HOUR_MS, isModelError, modelError } from '@claw/core/lib';
import { promptTokens, totalTokens } from '@claw/core/lib/conversation';
import { type Form, FORMS, inForms, type Prompt } from './forms.ts';

/** @limit How long claw keeps to what a model's refusals have taught. One odd request must not cost the rest for ever. */
const LESSON_KEPT_MS = HOUR_MS;
/** Fewer tokens of messages than this are not what makes a request too long. */
const MIN_SUSPECT_TOKENS = 1000;
/** A shorter request that was refused tells more of itself than of the model's window. */
const MIN_WINDOW_TOKENS = 8000;

/** How one request reaches one model. */
export interface Line {
  send(prompt: Prompt): Promise<AssistantMessage>;
  /** Whether the model answers. Nobody is shown the answer. */
  answers(prompt: Prompt): Promise<boolean>;
}

interface Lessons {
  forms: Set<Form>;
  /** The smallest request that was too long, and the largest that was not. */
  refusedTokens: number;
  takenTokens: number;
  learnedAt: number;
}

/**
 * Finds a form of a request that a model takes. A `Ladder` does so for one field that a refusal names. This goes
 * by trial alone, for any provider, since servers word their rules in every way and every language.
 */
export class FormFinder {
  readonly #log: Log;
  readonly #lessons = new Map<string, Lessons>();

  constructor(log: Log) {
    this.#log = log;
  }

  /** The most that the model's window can be, going by what it has refused. */
  largestWindow(model: string): number {
    return this.#lessonsOf(model).refusedTokens;
  }

  /** Adds one form after another. Only the one that helped is remembered, so that the others cost nothing later. */
  async send(model: string, prompt: Prompt, line: Line): Promise<AssistantMessage> {
    const lessons = this.#lessonsOf(model);
    const forms = new Set(lessons.forms);
    let added: Form | undefined;
    let refusal: ModelError | undefined;
    for (;;) {
      try {
        const answer = await line.send(inForms(prompt, forms));
        lessons.takenTokens = Math.max(lessons.takenTokens, tokensOfPrompt(prompt));
        if (lessons.takenTokens >= lessons.refusedTokens) lessons.refusedTokens = Infinity;
        if (!added) return answer;
        lessons.forms.add(added);
        lessons.learnedAt = Date.now();
        this.#log.info(`${model} takes its requests with ${added.name}.`);
        return answer;
      } catch (error) {
        if (!isModelError(error) || !mayBeAboutRequest(error)) throw error;
        added = nextForm(prompt, forms, error.message);
        if (!refusal && error.sign !== 'objection') {
          const canChange = added || totalTokens(prompt.messages) >= MIN_SUSPECT_TOKENS;
          if (!canChange || !(await line.answers(smallest(prompt)))) throw error;
        }
        refusal ??= modelError('refused', error.message, undefined, 'objection');
        if (!added) throw refusal;
        forms.add(added);
      }
    }
  }

  /** For a request that was refused in every form: the failure as an overflow, if the model takes a short one. */
  async blameSize(prompt: Prompt, line: Line, failure: ModelError): Promise<ModelError> {
    if (failure.sign !== 'objection' || totalTokens(prompt.messages) < MIN_SUSPECT_TOKENS) return failure;
    if (!(await line.answers(smallest(prompt)))) return failure;
    return modelError('overflow', `It takes a short conversation, but not this one. ${failure.message}`);
  }

  overflowed(model: string, prompt: Prompt): void {
    const lessons = this.#lessonsOf(model);
    const tokens = tokensOfPrompt(prompt);
    if (tokens <= Math.max(MIN_WINDOW_TOKENS, lessons.takenTokens)) return;
    lessons.refusedTokens = Math.min(lessons.refusedTokens, tokens);
    lessons.learnedAt = Date.now();
  }

  #lessonsOf(model: string): Lessons {
    const known = this.#lessons.get(model);
    if (known && Math.abs(Date.now() - known.learnedAt) < LESSON_KEPT_MS) return known;
    const fresh = { forms: new Set<Form>(), refusedTokens: Infinity, takenTokens: 0, learnedAt: Date.now() };
    this.#lessons.set(model, fresh);
    return fresh;
  }
}

/** Local servers meet a request that their template or window cannot hold with HTTP 500, or with nothing. */
function mayBeAboutRequest({ sign }: ModelError): boolean {
  return sign === 'objection' || sign === 'server-error' || sign === 'empty';
}

function nextForm(prompt: Prompt, forms: Set<Form>, said: string): Form | undefined {
  const refused = inForms(prompt, forms);
  return FORMS.find(
    (form) =>
      !forms.has(form) &&
      (form.ifNamed?.test(said) ?? true) &&
      !isDeepStrictEqual(inForms(prompt, new Set([...forms, form])), refused),
  );
}

/** The same instructions and tools with next to no conversation, in the plainest form. */
function smallest({ system, tools }: Prompt): Prompt {
  const text = 'This is a test of the connection. Answer with the word OK.';
  return inForms({ system, tools, messages: [{ role: 'user', text }] }, new Set(FORMS));
}

function tokensOfPrompt(prompt: Prompt): number {
  return promptTokens(prompt) + totalTokens(prompt.messages);
}
