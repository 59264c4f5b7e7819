import type { ChannelLink } from '@claw/core';
import type { Api } from './api.ts';
import type { Cdn } from './cdn.ts';
import type { Settings } from './credentials.ts';
import type { AccountState } from './state.ts';

/** What the receiving and the sending half of one connection share. */
export interface Account {
  link: ChannelLink<Settings>;
  api: Api;
  cdn: Cdn;
  state: AccountState;
  /** Aborted when the connection closes. */
  signal: AbortSignal;
}
