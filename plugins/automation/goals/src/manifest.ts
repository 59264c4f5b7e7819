import { defineManifest, json, perAgent, T, text } from '@claw/core/manifest';
import { GOALS_DIR } from './folder.ts';
import { PROGRESS } from './progress.ts';
import { TASK_STATUSES } from './tasks.ts';

const list = (description: string): T.TOptional<T.TArray<T.TString>> =>
  T.Optional(T.Array(T.String(), { description, maxItems: 128 }));

export default defineManifest({
  api: '^1.0.0',
  requires: { host: '^1' },
  // Only the process that holds the home can start these, and the live view runs in the user's own.
  optional: { store: '^1', inbox: '^1', outbox: '^1', policy: '^1', chat: '^1', subagents: '^1' },
  config: T.Object(
    perAgent({
      goalMaxTurns: T.Integer({
        description: 'How many automatic turns in a row a goal may have before the owner is asked',
        minimum: 1,
        default: 25,
      }),
    }),
  ),
  contributes: {
    panels: { goal: { title: 'Goal', order: 60 } },
    listeners: { 'goal-turns': { event: 'finished', ifExists: GOALS_DIR }, 'goal-stop': { event: 'stop' } },
    daemons: { goals: {} },
    turnHooks: { goals: { ifExists: GOALS_DIR } },
    skills: { goals: { folder: 'skills' } },
    methods: { 'goals.read': { repeatable: true }, 'goals.change': {} },
    commands: {
      goal: {
        description: 'Show or direct the long-running goal',
        usage: '[status | history | create TEXT | pause | resume | clear]',
        who: 'private',
      },
    },
    cli: {
      goal: {
        description:
          "Show or direct an agent's goal: status, watch, history, create TEXT, pause, resume or clear",
        arguments: '[action] [text...]',
        options: T.Object({
          agent: T.String({ description: 'whose goal', default: 'main' }),
          json,
        }),
        example: 'claw goal create "Move my blog to the new server"',
        local: true,
      },
    },
    tools: {
      goal: {
        description:
          'Keep one long-running goal, with its plan, tasks and progress reports. You are reminded to go on ' +
          'until you wait, pause or complete it. Create one only when the owner asks. Load the `goals` skill first.',
        parameters: T.Object({
          action: T.Enum(
            [
              'status',
              'history',
              'create',
              'update',
              'plan',
              'task',
              'delegate',
              'report',
              'wait',
              'activate',
              'pause',
              'resume',
              'complete',
              'clear',
            ],
            { type: 'string' },
          ),
          id: text("The goal's id. activate needs it"),
          version: T.Optional(
            T.Integer({
              description:
                "The goal's, as last read: for activate and report. For task, the task's, or 0 to create it",
            }),
          ),
          title: text('create, update, task'),
          outcome: text('create, update: what is to be achieved'),
          criteria: list('create, update: how to tell that it is done'),
          content: text('plan: the whole plan, or nothing to read it. delegate: all that the subagent needs'),
          task_id: text('task. With status, shows that task in full'),
          description: text('task'),
          status: T.Optional(T.Enum(TASK_STATUSES, { type: 'string', description: 'task' })),
          worker: text('task'),
          depends_on: list('task'),
          summary: text('task, report, complete'),
          evidence: list('task, report'),
          task_ids: list('delegate: the tasks that the subagent may update'),
          tools: list('delegate: the default is all of yours'),
          skills: list('delegate: the default is none'),
          progress: T.Optional(
            T.Enum(PROGRESS, { type: 'string', description: 'report: baseline is for the first' }),
          ),
          completed: list('report'),
          blockers: list('report'),
          next_steps: list('report'),
          until: T.Optional(
            T.Enum(['user', 'tasks'], { type: 'string', description: 'wait: the default is user' }),
          ),
          question: text('wait for the user: it is sent to them'),
          impact: text('wait for the user: what is held up'),
          resume_when: text('wait for the user: what answer lets you go on'),
          reason: text('activate, pause'),
        }),
        ordered: true,
        delegable: 'when-named',
        emoji: '🎯',
      },
    },
  },
});
