// What every engine that answers for an agent does alike.
export * from './deadline.ts';
export * from './guards.ts';
export * from './intake.ts';
export * from './repair.ts';
export * from './rotation.ts';
