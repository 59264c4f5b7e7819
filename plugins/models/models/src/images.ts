import { join } from 'node:path';
import type { Message } from '@claw/core';
import { readText, replaceFile } from '@claw/core/lib';

const KEPT = 2000;

/** The images that each model has rejected. They stay in history, and must not fail every later request. */
export class RejectedImages {
  readonly #folder: () => string;
  #entries?: [model: string, path: string][];

  constructor(folder: () => string) {
    this.#folder = folder;
  }

  of(model: string): string[] {
    return this.#read().flatMap(([rejecter, path]) => (rejecter === model ? [path] : []));
  }

  add(model: string, paths: string[]): void {
    this.#entries = [...this.#read(), ...paths.map((path): [string, string] => [model, path])].slice(-KEPT);
    replaceFile(this.#file(), JSON.stringify({ version: 1, entries: this.#entries }));
  }

  #read(): [string, string][] {
    this.#entries ??= JSON.parse(readText(this.#file()) ?? '{}').entries;
    return (this.#entries ??= []);
  }

  #file(): string {
    return join(this.#folder(), 'rejected-images.json');
  }
}

export function imagePaths(message: Message): string[] {
  return message.role === 'assistant' ? [] : (message.images ?? []).map(({ path }) => path);
}

/** The messages with a line of text in place of each of these images. */
export function withoutImages(messages: Message[], paths: string[]): Message[] {
  const gone = new Set(paths);
  return messages.map((message) => {
    if (message.role === 'assistant' || !message.images?.some(({ path }) => gone.has(path))) return message;
    const placeholders = message.images
      .filter(({ path }) => gone.has(path))
      .map(({ name }) => `[The image ${name} is left out, because the model could not take it.]`);
    const images = message.images.filter(({ path }) => !gone.has(path));
    return { ...message, text: [message.text, ...placeholders].join('\n').trim(), images };
  });
}
