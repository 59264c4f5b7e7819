import { defineManifest, recordOf, T, text } from '@claw/core/manifest';
import type { InferResult } from './terminal-operations.ts';

/** @limit The model calls of one sandboxed command or script. */
const MAX_MODEL_CALLS = 200;

export default defineManifest({
  api: '^1.0.0',
  provides: { inference: '1.0.0' },
  requires: { host: '^1', policy: '^1', models: '^1', chat: '^1' },
  contributes: {
    callbacks: {
      model: { paths: ['/v1/infer', '/v1/chat/completions'], maxCalls: MAX_MODEL_CALLS, rehearses: true },
    },
    methods: { infer: {} },
  },
  // It reads its input, and a sandboxed script has no home to reach.
  terminal: {
    requires: { host: '^1', homeClient: '^1' },
    contributes: {
      operations: {
        infer: {
          description: 'Make one model call with no history or tools, and print the result as a line of JSON',
          input: T.Object({
            text: text('what to ask. Piped input follows it'),
            file: T.Optional(
              T.Array(T.String(), {
                description: "a file of the agent's workspace to show; may be repeated",
              }),
            ),
            schema: text('a JSON Schema that the answer must fit, or the path of one'),
            instructions: text('the system prompt'),
            agent: text("whose model and workspace (default: the script's agent, or main)"),
            model: text("provider/id, in place of the agent's model"),
            timeout: text('how long to wait, up to 1h (default: 90s)'),
          }),
          positional: ['text...'],
          output: recordOf<InferResult>(),
          example: `claw infer "Is this urgent?" --file USER.md --schema '{"type":"boolean"}' < mail.txt`,
        },
      },
    },
  },
});
