import { defineManifest, T, text } from '@claw/core/manifest';

const options = T.Object({
  agent: T.String({ description: 'the agent to talk to', default: 'main' }),
  topic: text('the topic to talk in; a name that is new starts one'),
});

export default defineManifest({
  api: '^1.0.0',
  requires: { host: '^1', chat: '^1', inbox: '^1', outbox: '^1' },
  // Commands such as /doctor must work at a terminal while either of these is broken.
  optional: { models: '^1', policy: '^1' },
  contributes: {
    channels: { terminal: { description: 'This terminal', local: true, showsQuestions: true } },
    daemons: { terminal: {} },
    methods: {
      'terminal.attach': { repeatable: true },
      'terminal.detach': { repeatable: true },
      'terminal.say': { repeatable: true },
      'terminal.touch': { repeatable: true },
      'terminal.cancel': { repeatable: true },
      'terminal.open': { repeatable: true },
      'terminal.project': { repeatable: true },
    },
  },
  terminal: {
    requires: { host: '^1' },
    contributes: {
      cli: {
        ask: {
          description: 'Send one message, with any piped input after it, and print the reply',
          arguments: '[text...]',
          options,
          example: 'git diff | claw ask "Write a commit message for this"',
        },
        chat: {
          description: 'Chat in this terminal. Without a terminal, each line of input is a message',
          aliases: ['tui'],
          options,
          example: 'claw chat --agent work',
        },
      },
    },
  },
});
