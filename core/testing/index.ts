// The plugin author's kit. It runs a plugin on the real kernel, with no claw process around it.
export * from './channel-contract.ts';
export * from './channel-link.ts';
export * from './kernel.ts';
export * from './memory-contract.ts';
export * from './model-contract.ts';
export * from './operations.ts';
export * from './scheduler-contract.ts';
export * from './scripted-model.ts';
