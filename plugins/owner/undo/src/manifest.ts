import { defineManifest, flag, json, T, turnSettings } from '@claw/core/manifest';
import { CLOCK_FILE } from './file-clock.ts';

export default defineManifest({
  api: '^1.0.0',
  requires: { host: '^1', policy: '^1', history: '^1', inbox: '^1' },
  config: T.Object({
    timeZone: turnSettings.timeZone,
    undoDays: T.Integer({
      description: 'How long a change can be undone, counting the days on which an agent worked with files',
      minimum: 1,
      default: 30,
    }),
    undoMiB: T.Integer({
      description: 'The room for the copies that undo keeps. One folder may take half of it',
      minimum: 1,
      default: 5120,
    }),
    undoMaxFiles: T.Integer({
      description: 'The most files in a folder that undo protects',
      minimum: 1,
      default: 200_000,
    }),
    undoSkip: T.Array(T.String({ pattern: '^(/|~(/|$))' }), {
      description: 'Folders that commands may change with no way back, and without a question about that',
      default: [],
    }),
  }),
  contributes: {
    changeGuards: { undo: {} },
    listeners: { 'undo-last-look': { event: 'finished', ifStored: `cache/${CLOCK_FILE}` } },
    commands: {
      undo: {
        description: 'Put back the files that the last change touched',
        usage: '[NUMBER]',
        who: 'private',
        queued: true,
      },
      redo: { description: 'Reverse the last undo', usage: '[NUMBER]', who: 'private', queued: true },
    },
    cli: {
      undo: {
        description: 'Put back the files that the last turn with changes touched',
        arguments: '[number]',
        options: T.Object({ redo: flag('reverse the last undo') }),
        example: 'claw undo',
      },
      'undo list': {
        description: 'List the changes that can be undone',
        options: T.Object({
          limit: T.Integer({ description: 'how many', minimum: 1, default: 20 }),
          json,
        }),
        example: 'claw undo list',
      },
    },
    tools: {
      undo: {
        description:
          "Put back the files that this conversation's last change touched, by any tool or command.",
        parameters: T.Object({ redo: T.Optional(T.Boolean({ description: 'Reverse the last undo' })) }),
        ordered: true,
        delegable: false,
        emoji: '↩️',
      },
    },
  },
});
