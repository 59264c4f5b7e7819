// What the plugins that grant, check and enforce rights share.
export * from './guarded-paths.ts';
export * from './hosts.ts';
export * from './reading.ts';
export * from './rights.ts';
