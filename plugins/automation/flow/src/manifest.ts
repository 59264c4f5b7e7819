import { defineManifest, T } from '@claw/core/manifest';

const agent = T.Optional(
  T.String({ description: "whose model, rights and usage (default: the script's agent, or main)" }),
);

/** @limit The flows that one sandboxed script may start. */
const MAX_FLOW_CALLS = 20;

const EXAMPLE = {
  version: 1,
  inputs: { topic: { type: 'string' } },
  steps: [
    { id: 'fetch', script: 'fetch.py', input: { about: '{{input.topic}}' }, retries: 2, next: 'draft' },
    { id: 'draft', prompt: 'Sum up {{fetch.items}}. {{judge.advice?}}', next: 'judge' },
    {
      id: 'judge',
      prompt: 'Score this from 0 to 10, and give advice: {{draft.text}}',
      schema: {
        type: 'object',
        required: ['score', 'advice'],
        properties: { score: { type: 'number' }, advice: { type: 'string' } },
      },
      next: [{ if: { 'judge.score': { lt: 7 } }, to: 'draft', max: 2 }, { to: 'end' }],
    },
  ],
  output: '{{draft.text}}',
};

export default defineManifest({
  api: '^1.0.0',
  provides: { flows: '1.0.0' },
  requires: { host: '^1' },
  // Only the process that holds the home can start these.
  optional: { errands: '^1', inference: '^1', policy: '^1', chat: '^1' },
  contributes: {
    callbacks: { flow: { paths: ['/v1/flow'], maxCalls: MAX_FLOW_CALLS } },
    methods: { flow: {} },
    tools: {
      flow: {
        description:
          'Run, check or draw a workflow: a JSON file of script and model steps, with branches, loops and retries. ' +
          `Write the file first, like this: ${JSON.stringify(EXAMPLE)}\n` +
          'It starts at the first step. A script lies beside the file, reads its input as JSON on stdin, and prints last ' +
          'one JSON object with "status":"ok" or "error". {{a.b?}} may be missing. A route that goes back needs max. ' +
          '"onError" is like "next", for a step that failed.',
        parameters: T.Object({
          path: T.String({ description: 'The JSON file' }),
          action: T.Optional(
            T.Enum(['run', 'validate', 'graph'], { type: 'string', description: 'The default is run' }),
          ),
          inputs: T.Optional(T.Object({}, { additionalProperties: true, description: 'Values by name' })),
        }),
        ordered: true,
        emoji: '🔀',
      },
    },
    cli: {
      'flow validate': {
        description: 'Check a flow without running any of it',
        arguments: '<file>',
        options: T.Object({ agent }),
        example: 'claw flow validate digest.json',
        local: true,
      },
      'flow graph': {
        description: 'Print a flow as a Mermaid diagram',
        arguments: '<file>',
        options: T.Object({ agent }),
        example: 'claw flow graph digest.json > digest.mmd',
        local: true,
      },
      'flow run': {
        description: 'Run a flow, and print its result as a line of JSON',
        arguments: '<file>',
        options: T.Object({
          input: T.Optional(
            T.Array(T.String(), {
              description: 'NAME=VALUE; may be repeated. A JSON object of inputs may also be piped in',
            }),
          ),
          agent,
        }),
        example: 'claw flow run digest.json --input topic=tides',
        local: true,
      },
    },
  },
});
