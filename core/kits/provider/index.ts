// What model providers have in common, whichever API they speak.
export * from './answer.ts';
export * from './endpoint.ts';
export * from './failures.ts';
export * from './ladder.ts';
export * from './pieces.ts';
export * from './transport.ts';
export * from './trial.ts';
export * from './wire.ts';
