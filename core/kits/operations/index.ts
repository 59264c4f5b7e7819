// What declaring, calling and rendering an operation takes.
export * from './add.ts';
export * from './chat-input.ts';
export * from './service.ts';
export * from './show.ts';
export * from './syntax.ts';
