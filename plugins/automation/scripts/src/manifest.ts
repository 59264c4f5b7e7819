import { defineManifest, json, T, text } from '@claw/core/manifest';

export default defineManifest({
  api: '^1.0.0',
  // Only the process that holds the home can start these.
  optional: { errands: '^1', chat: '^1' },
  contributes: {
    methods: { send: {} },
    cli: {
      send: {
        description: 'Send yourself a message, with any piped input after it. No model is called',
        arguments: '[text...]',
        options: T.Object({
          agent: text("whose chat with you it goes to (default: the script's, or main's)"),
          channel: text('send to your private chat there'),
        }),
        example: 'claw send "The backup has finished."',
        local: true,
      },
      'script new': {
        description: 'Write the skeleton of a script, in Python or TypeScript by its extension',
        arguments: '<file>',
        example: 'claw script new scripts/digest.py',
        local: true,
      },
      'script check': {
        description: 'Run scripts in an empty home, and report those that break the contract',
        arguments: '<path...>',
        options: T.Object({
          timeout: T.String({ description: 'how long each may run', default: '30s' }),
          json,
        }),
        example: 'claw script check agents/shopping',
      },
    },
  },
});
