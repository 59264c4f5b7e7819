import { defineManifest, T } from '@claw/core/manifest';

const options = T.Object({ agent: T.String({ description: 'the agent to talk to', default: 'main' }) });

export default defineManifest({
  api: '^1.0.0',
  requires: { host: '^1' },
  // Only the process that holds the home can start these.
  optional: { chat: '^1', inbox: '^1', outbox: '^1', models: '^1', policy: '^1' },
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
    cli: {
      ask: {
        description: 'Send one message, with any piped input after it, and print the reply',
        arguments: '[text...]',
        options,
        example: 'git diff | claw ask "Write a commit message for this"',
        local: true,
      },
      chat: {
        description: 'Chat in this terminal. Without a terminal, each line of input is a message',
        aliases: ['tui'],
        options,
        example: 'claw chat --agent work',
        local: true,
      },
    },
  },
});
