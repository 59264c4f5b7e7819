import { defineManifest, recordOf, T } from '@claw/core/manifest';
import type { FlowResult } from './contract.ts';

const file = T.String({ description: "the flow's JSON file" });
const inputs = T.Optional(T.Object({}, { additionalProperties: true, description: 'Values by name' }));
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
  requires: { host: '^1', policy: '^1', chat: '^1', jobs: '^1', inference: '^1' },
  contributes: {
    callbacks: { flow: { paths: ['/v1/flow'], maxCalls: MAX_FLOW_CALLS } },
    actions: {
      flow: {
        description: 'Runs a flow, and sends its alert or its failure',
        settings: T.Object({ file, inputs }),
      },
    },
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
          inputs,
        }),
        ordered: true,
        emoji: '🔀',
      },
    },
  },
  // A sandboxed script has no home to reach, and `flow run` reads its input.
  terminal: {
    requires: { homeClient: '^1' },
    contributes: {
      operations: {
        'flow validate': {
          description: 'Check a flow without running any of it',
          input: T.Object({ file, agent }),
          positional: ['file'],
          example: 'claw flow validate digest.json',
        },
        'flow graph': {
          description: 'Print a flow as a Mermaid diagram',
          input: T.Object({ file, agent }),
          positional: ['file'],
          example: 'claw flow graph digest.json > digest.mmd',
        },
        'flow run': {
          description: 'Run a flow, and print its result as a line of JSON',
          input: T.Object({
            file,
            input: T.Optional(
              T.Array(T.String(), {
                description: 'NAME=VALUE; may be repeated. A JSON object of inputs may also be piped in',
              }),
            ),
            agent,
          }),
          positional: ['file'],
          output: recordOf<FlowResult>(),
          example: 'claw flow run digest.json --input topic=tides',
        },
      },
    },
  },
});
