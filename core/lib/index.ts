// Small helpers that many kinds of plugin need. They are bundled into each plugin that uses them, and hold no
// state. What serves one kind, or brings a heavy library, has an entry point of its own: see package.json.

// Text, errors and time
export * from './clock.ts';
export * from './errors.ts';
export * from './format.ts';
export * from './time.ts';

// Files and processes
export * from './browser.ts';
export * from './cache.ts';
export * from './disk.ts';
export * from './files.ts';
export * from './lock.ts';
export * from './paths.ts';
export * from './sockets.ts';
export * from './user.ts';

// Plugins, their settings and their set-up
export * from './conditions.ts';
export * from './services.ts';
export * from './settings.ts';
export * from './setup.ts';

// Conversations and their messages
export * from './addresses.ts';
export * from './answers.ts';
export * from './external.ts';
export * from './images.ts';
export * from './masked.ts';
export * from './owners.ts';
export * from './silence.ts';
export * from './tasks.ts';
export * from './tokens.ts';
export * from './words.ts';

// Rights
export * from './hosts.ts';
export * from './rights.ts';
