import { defineManifest, T, text } from '@claw/core/manifest';

/** @limit The model calls of one sandboxed command or script. */
const MAX_MODEL_CALLS = 200;

export default defineManifest({
  api: '^1.0.0',
  provides: { inference: '1.0.0' },
  requires: { host: '^1' },
  // Only the process that holds the home can start these.
  optional: { models: '^1', policy: '^1', chat: '^1' },
  contributes: {
    callbacks: {
      model: { paths: ['/v1/infer', '/v1/chat/completions'], maxCalls: MAX_MODEL_CALLS, rehearses: true },
    },
    methods: { infer: {} },
    cli: {
      infer: {
        description: 'Make one model call with no history or tools, and print the result as a line of JSON',
        arguments: '[text...]',
        options: T.Object({
          file: T.Optional(
            T.Array(T.String(), { description: "a file of the agent's workspace to show; may be repeated" }),
          ),
          schema: text('a JSON Schema that the answer must fit, or the path of one'),
          instructions: text('the system prompt'),
          agent: text("whose model and workspace (default: the script's agent, or main)"),
          model: text("provider/id, in place of the agent's model"),
          timeout: text('how long to wait, up to 1h (default: 90s)'),
        }),
        example: `claw infer "Is this urgent?" --file USER.md --schema '{"type":"boolean"}' < mail.txt`,
        local: true,
      },
    },
  },
});
