import { defineManifest, flag, json, perAgent, T } from '@claw/core/manifest';

export default defineManifest({
  api: '^1.0.0',
  provides: { fleet: '1.0.0' },
  requires: { host: '^1' },
  optional: { chat: '^1', errands: '^1', jobs: '^1' },
  config: T.Object({
    fleetHealthCron: T.Optional(
      T.String({ description: 'When your crontab probes the deployed agents, such as "*/15 * * * *"' }),
    ),
    ...perAgent({ timeZone: T.Optional(T.String()), sandbox: T.Optional(T.String()) }),
  }),
  contributes: {
    methods: {
      'fleet.writable': { repeatable: true },
      'fleet.jobs': { repeatable: true },
      'fleet.probe': {},
    },
    // Each deployed agent has a folder there.
    sections: { fleet: { order: 29, ifStored: 'agents/{agent}' } },
    rights: { fleet: { ifStored: 'agents/{agent}' } },
    hostJobs: { 'fleet-health': {} },
    checks: { fleet: {} },
    cli: {
      deploy: {
        description: 'Install an agent from its source folder, on this machine',
        arguments: '[dir]',
        options: T.Object({
          all: flag('deploy every agent whose folder is in dir'),
          dryRun: flag('check and show the changes, and make none'),
          yesUpdates: flag('replace files without asking'),
          acceptDrift: flag('replace files that were changed since the last deploy'),
          allowDirty: flag('deploy changes that are not committed'),
          allowBroken: flag('deploy though a script has a syntax error, or its interpreter is missing'),
          bootstrapConfigs: flag('only copy each .example file whose real file is missing'),
        }),
        example: 'claw deploy agents/shopping',
        local: true,
      },
      'fleet init': {
        description: "Add a manifest, a health probe and its test to a folder of an agent's files",
        arguments: '<name> <dir>',
        example: 'claw fleet init shopping agents/shopping',
        local: true,
      },
      'fleet list': {
        description: 'List the deployed agents',
        options: T.Object({ json }),
        example: 'claw fleet list',
        local: true,
      },
      'fleet health': {
        description: "Run each deployed agent's probe, with no model",
        arguments: '[agents...]',
        options: T.Object({
          json: flag('answer as a script does: one line of JSON, and exit code 0'),
          onceADay: flag('raise no alert for a fault that the last run today raised'),
        }),
        example: 'claw fleet health',
        local: true,
      },
      'fleet crons': {
        description: "Print the CRONS.md that a source folder's manifest gives",
        arguments: '<dir>',
        example: 'claw fleet crons agents/shopping > agents/shopping/CRONS.md',
        local: true,
      },
      'fleet remove': {
        description: "Take away a deployed agent's scripts, jobs, bot and locks. Its workspace stays",
        arguments: '<agent>',
        example: 'claw fleet remove shopping',
        local: true,
      },
    },
  },
});
