// What plugins that handle conversations and their messages share.
export * from './addresses.ts';
export * from './answers.ts';
export * from './conditions.ts';
export * from './images.ts';
export * from './masked.ts';
export * from './owners.ts';
export * from './silence.ts';
export * from './tasks.ts';
export * from './tokens.ts';
export * from './words.ts';
