import { defineManifest, listOf, T, text } from '@claw/core/manifest';
import type { ScriptReport } from './check.ts';

export default defineManifest({
  api: '^1.0.0',
  requires: { policy: '^1', chat: '^1', jobs: '^1' },
  contributes: {
    methods: { send: {} },
    operations: {
      'script check': {
        description:
          'Run scripts in an empty home with made-up model answers, and report those that break the contract',
        input: T.Object({
          path: T.Array(T.String(), {
            description: 'a script, or the folder of an agent or a fleet',
            minItems: 1,
          }),
          timeout: T.String({ description: 'how long each may run', default: '30s' }),
        }),
        positional: ['path'],
        output: listOf<ScriptReport>(),
        example: 'claw script check agents/shopping',
        who: 'terminal',
      },
    },
  },
  // These work in a sandboxed script too, which has no home to reach.
  terminal: {
    requires: { homeClient: '^1' },
    contributes: {
      operations: {
        send: {
          description: 'Send yourself a message, with any piped input after it. No model is called',
          input: T.Object({
            text: text('the message, in Markdown'),
            agent: text("whose chat with you it goes to (default: the script's, or main's)"),
            channel: text('send to your private chat there'),
          }),
          positional: ['text...'],
          example: 'claw send "The backup has finished."',
        },
        'script new': {
          description: 'Write the skeleton of a script, in Python or TypeScript by its extension',
          input: T.Object({ file: T.String({ description: 'a new file that ends in .py or .ts' }) }),
          positional: ['file'],
          example: 'claw script new scripts/digest.py',
        },
      },
    },
  },
});
