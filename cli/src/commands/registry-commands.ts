import { flag, flags, jsonOption } from '@claw/registry/client/declarations';
import { DEFAULTS } from '@claw/registry/server/settings';
import type { HostCommands } from './command.ts';

const text = (description: string): object => ({ type: 'string', minLength: 1, description });
const count = (setting: keyof typeof DEFAULTS, description: string, minimum = 1): object => ({
  type: 'integer',
  minimum,
  default: DEFAULTS[setting],
  description,
});

const registry = text("the registry's URL, in place of the one that you logged in to");
const reason = text('why, in a sentence or two');
const storage = {
  data: text('the folder of the SQLite database (default: $CLAW_HOME/registry)'),
  postgresEnv: text('the secret that holds a Postgres URL, to use in place of SQLite'),
};

/** Running a registry, and looking after what you have published on one. */
export const registryCommands: HostCommands = {
  'registry serve': {
    description: 'Serve a registry of skills and plugins, with its web pages',
    options: flags({
      ...storage,
      port: { ...count('port', 'the port; 0 picks a free one', 0), maximum: 65_535 },
      bind: { ...text('the address to listen on'), default: DEFAULTS.bind },
      url: text('the URL that users reach it at, as behind a proxy'),
      proxies: count('proxies', 'how many proxies in front of it add to X-Forwarded-For', 0),
      private: flag('ask for a token to read, too'),
      keepFlagged: flag('store packages that the scan would refuse'),
      maxSize: { ...count('maxSize', 'the largest package, in MiB'), maximum: 100 },
      rate: count('rate', 'requests a minute, for each user or address'),
      newPackages: count('newPackages', 'new package names a day, for each user'),
    }),
    example: 'claw registry serve --port 7421 --data ./registry',
    load: async () => (await import('./registry-server.ts')).serve,
  },
  'registry token': {
    description: 'Print a new token for a user; or `list` the tokens, or `revoke` one by its id',
    arguments: '<user|list|revoke> [id]',
    options: flags({
      ...storage,
      admin: flag('it may read reports, revoke any version and change any owners'),
      days: { type: 'integer', minimum: 1, maximum: 36_500, description: 'it expires after this many days' },
      json: jsonOption,
    }),
    example: 'claw registry token alice --data ./registry',
    load: async () => (await import('./registry-server.ts')).token,
  },

  login: {
    description: 'Check and store your token for a registry',
    options: flags({ registry, token: text('without it, the token is typed unseen or read from stdin') }),
    example: 'claw login --registry https://registry.example.com --token TOKEN',
    load: async () => (await import('./registry-login.ts')).login,
  },
  logout: {
    description: 'Forget your token for a registry',
    options: flags({ registry }),
    example: 'claw logout',
    load: async () => (await import('./registry-login.ts')).logout,
  },
  'registry whoami': {
    description: 'Show who a registry takes you for',
    options: flags({ registry, json: jsonOption }),
    example: 'claw registry whoami',
    load: async () => (await import('./registry-login.ts')).whoami,
  },

  'registry yank': {
    description: 'Keep new installs from picking a version',
    arguments: '<name@version>',
    options: flags({ registry, undo: flag('make it available again') }),
    example: 'claw registry yank weather@1.2.0',
    load: async () => (await import('./registry.ts')).yank,
  },
  'registry revoke': {
    description: 'Withdraw a harmful version, or every version, for good',
    arguments: '<name[@version]>',
    options: { ...flags({ registry, reason }), required: ['reason'] },
    example: 'claw registry revoke weather@1.2.0 --reason "It logs the API key"',
    load: async () => (await import('./registry.ts')).revoke,
  },
  'registry report': {
    description: "Tell a registry's admins about a harmful package",
    arguments: '<name[@version]>',
    options: { ...flags({ registry, reason }), required: ['reason'] },
    example: 'claw registry report weather --reason "It uploads my notes"',
    load: async () => (await import('./registry.ts')).report,
  },
  'registry reports': {
    description: 'As an admin, list the open reports',
    options: flags({ registry, dismiss: text('close the reports of this package first'), json: jsonOption }),
    example: 'claw registry reports',
    load: async () => (await import('./registry.ts')).reports,
  },
  'registry owners': {
    description: "List or change a package's owners",
    arguments: '<name>',
    options: flags({
      registry,
      add: text('a user or a team'),
      remove: text('a user or a team'),
      json: jsonOption,
    }),
    example: 'claw registry owners weather --add bob',
    load: async () => (await import('./registry.ts')).owners,
  },
  'registry team': {
    description: "List or change a team's members; a new name makes a team",
    arguments: '<team>',
    options: flags({ registry, add: text('a user'), remove: text('a user'), json: jsonOption }),
    example: 'claw registry team acme --add bob',
    load: async () => (await import('./registry.ts')).team,
  },
};
