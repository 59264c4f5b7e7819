// What the store and the host both know of the home's database: where it lies, and how to tell that it is whole.
export * from './cache.ts';
export * from './commits.ts';
export * from './faults.ts';
export * from './files.ts';
