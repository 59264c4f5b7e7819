import { defineManifest, flag, listOf, perAgent, recordOf, T } from '@claw/core/manifest';
import type { ListedAgent } from './agents.ts';
import type { HealthReport } from './health.ts';

const dir = T.String({ description: "the agent's source folder" });
/** Each deployed agent has a folder there. */
const ifStored = 'agents/{agent}';

export default defineManifest({
  api: '^1.0.0',
  provides: { fleet: '1.0.0' },
  requires: { host: '^1', store: '^1', policy: '^1', chat: '^1', jobs: '^1' },
  config: T.Object({
    fleetHealthCron: T.Optional(
      T.String({ description: 'When the health of the deployed agents is checked, such as "*/15 * * * *"' }),
    ),
    ...perAgent({ timeZone: T.Optional(T.String()), sandbox: T.Optional(T.String()) }),
  }),
  contributes: {
    methods: {
      'fleet.writable': { repeatable: true },
      'fleet.jobs': { repeatable: true },
      'fleet.probe': {},
    },
    sections: { fleet: { order: 29, ifStored } },
    rights: { fleet: { ifStored } },
    jobSources: {
      fleet: { writtenIn: "the agent's manifest.json, which `claw deploy` applies", ifStored },
      'fleet-health': { writtenIn: '`fleetHealthCron` in config.yaml', ifConfigured: 'fleetHealthCron' },
    },
    actions: { 'fleet-health': { description: 'Checks the health of the deployed agents' } },
    agentRenames: { fleet: {} },
    checks: { fleet: {} },
    operations: {
      'fleet list': {
        description: 'List the deployed agents',
        output: listOf<ListedAgent>(),
        repeatable: true,
      },
      'fleet health': {
        description: "Run each deployed agent's probe, and name its failing jobs. No model is called",
        input: T.Object({
          agents: T.Optional(T.Array(T.String(), { description: 'the agents to check (default: all)' })),
          json: flag('answer as a script does: one line of JSON, and exit code 0'),
          onceADay: flag('raise no alert for a fault that the last run today raised'),
        }),
        positional: ['agents'],
        output: recordOf<HealthReport>(),
        example: 'claw fleet health',
      },
      'fleet remove': {
        description: "Take away a deployed agent's scripts, jobs, bot and locks. Its workspace stays",
        input: T.Object({ agent: T.String({ description: 'the deployed agent' }) }),
        positional: ['agent'],
        example: 'claw fleet remove shopping',
        who: 'terminal',
      },
    },
  },
  // A deploy uses your own git and PATH, and would hold up a gateway while it copies files.
  terminal: {
    requires: { host: '^1', homeClient: '^1' },
    contributes: {
      operations: {
        deploy: {
          description: 'Install an agent from its source folder, on this machine',
          input: T.Object({
            dir: T.Optional(dir),
            all: flag('deploy every agent whose folder is in dir'),
            dryRun: flag('check and show the changes, and make none'),
            yesUpdates: flag('replace files without asking'),
            acceptDrift: flag('replace files that were changed since the last deploy'),
            allowDirty: flag('deploy changes that are not committed'),
            allowBroken: flag('deploy though a script has a syntax error, or its interpreter is missing'),
            bootstrapConfigs: flag('only copy each .example file whose real file is missing'),
          }),
          positional: ['dir'],
          example: 'claw deploy agents/shopping',
        },
        'fleet init': {
          description: "Add a manifest, a health probe and its test to a folder of an agent's files",
          input: T.Object({ name: T.String({ description: "the agent's id" }), dir }),
          positional: ['name', 'dir'],
          example: 'claw fleet init shopping agents/shopping',
        },
        'fleet crons': {
          description: "Print the CRONS.md that a source folder's manifest gives",
          input: T.Object({ dir }),
          positional: ['dir'],
          example: 'claw fleet crons agents/shopping > agents/shopping/CRONS.md',
        },
      },
    },
  },
});
