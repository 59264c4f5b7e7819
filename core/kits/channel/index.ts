// What every channel to a remote service needs: staying connected, and sorting the errors of a send.
export * from './reconnect.ts';
export * from './send-errors.ts';
