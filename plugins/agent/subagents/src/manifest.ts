import { defineManifest, T } from '@claw/core/manifest';

const text = (description: string): T.TOptional<T.TString> => T.Optional(T.String({ description }));
const names = (description: string): T.TOptional<T.TArray<T.TString>> =>
  T.Optional(T.Array(T.String(), { description }));

export default defineManifest({
  api: '^1.0.0',
  provides: { subagents: '1.0.0' },
  requires: { host: '^1', store: '^1', history: '^1', inbox: '^1', policy: '^1', models: '^1' },
  contributes: {
    agentRenames: { subagents: {} },
    listeners: { 'subagent-results': { event: 'finished' }, 'subagents-stop': { event: 'stop' } },
    daemons: { subagents: {} },
    turnHooks: { subagents: {} },
    tools: {
      subagent: {
        description:
          'Delegate a task to a subagent, to work in parallel or to keep a long job out of this context. ' +
          'It shares your workspace but sees none of this conversation or your memory, so give it all that ' +
          'it needs. Its result arrives as a message after your turn, unless you wait for it.',
        parameters: T.Object({
          task: text('What to do and what to report. For steer and followup, the message'),
          action: T.Optional(
            T.Enum(['spawn', 'wait', 'list', 'inspect', 'steer', 'followup', 'cancel'], {
              type: 'string',
              description: 'The default is spawn. steer corrects running work, and followup gives it more',
            }),
          ),
          id: text('The subagent, for every action but spawn and list'),
          wait: T.Optional(T.Boolean({ description: 'Return the result from this call' })),
          tools: names('The default is all of yours. Give only what it needs. PREFIX__* names a whole group'),
          skills: names('The skills that it may load. The default is none'),
          label: text('A few words that name it'),
          prompt: text('Added to its system prompt'),
          model: text('provider/id. The default is yours'),
        }),
        delegable: false,
        emoji: '🧑‍🔧',
      },
    },
    commands: {
      subagents: {
        description: "List, inspect or cancel this conversation's subagents",
        usage: '[ID | cancel ID]',
        scriptable: true,
      },
    },
  },
});
