import type { Passage } from '@claw/core';
import { defineManifest, listOf, T } from '@claw/core/manifest';

const common = {
  agent: T.String({ description: 'the agent', default: 'main' }),
  conversation: T.Optional(T.String({ description: 'the id of a shared conversation, for its own memory' })),
};

export default defineManifest({
  api: '^1.0.0',
  requires: { host: '^1', history: '^1', memory: '^1', store: '^1', outbox: '^1', policy: '^1' },
  optional: { models: '^1', modelChoices: '^1' },
  contributes: {
    agentRenames: { 'memory-tool': {} },
    listeners: { 'log-facts': { event: 'factsFound' } },
    panels: { memory: { title: 'Memory', order: 20, search: 'Search the memory' } },
    sections: { remembered: { order: 29, snapshot: true } },
    commands: {
      keep: { description: 'List the facts that wait to be remembered, or keep some', usage: '[CODE [no]]' },
    },
    tools: {
      memory: {
        description:
          'Your memory across conversations. add, replace or remove a lasting fact. log what happened today. ' +
          'search notes, logs and past conversations, by keywords and dates.',
        parameters: T.Object({
          action: T.Enum(['add', 'replace', 'remove', 'log', 'search'], { type: 'string' }),
          text: T.Optional(
            T.String({
              description: 'The entry, in the words of whoever said it, or the query',
              maxLength: 4000,
            }),
          ),
          old: T.Optional(T.String({ description: 'Part of the fact to replace or remove' })),
          target: T.Optional(
            T.Enum(['user', 'memory'], { type: 'string', description: 'user: a fact about the owner' }),
          ),
        }),
        core: true,
        ordered: true,
        shared: true,
        delegable: false,
        trusted: true,
        emoji: '🧠',
      },
    },
    operations: {
      'memory search': {
        description: 'Search the notes, logs and past conversations of an agent',
        input: T.Object({
          query: T.String({ description: 'some words, and perhaps a date' }),
          limit: T.Integer({
            description: 'the most passages to print',
            minimum: 1,
            maximum: 1000,
            default: 10,
          }),
          ...common,
        }),
        positional: ['query...'],
        output: listOf<Passage>(),
        example: 'claw memory search "the dentist, last March"',
      },
      'memory show': {
        description: 'Show the memory that each new context begins with',
        input: T.Object(common),
        output: listOf<Passage>(),
        example: 'claw memory show --agent work',
        repeatable: true,
      },
      'memory forget': {
        description: 'Remove every entry that holds some text, so that no search finds it',
        input: T.Object({ text: T.String({ description: 'the words to forget' }), ...common }),
        positional: ['text...'],
        output: listOf<Passage>(),
        example: 'claw memory forget "Elm Street"',
        confirm: true,
      },
    },
  },
});
