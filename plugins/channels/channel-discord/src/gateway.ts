import { briefly, unlessAborted } from '@claw/core/lib';
import { keepConnected } from '@claw/core/lib/channel';
import {
  DefaultWebSocketManagerOptions,
  type FetchingStrategyOptions,
  type SessionInfo,
  WebSocketShard,
  WebSocketShardEvents,
} from '@discordjs/ws';
import {
  type APIApplication,
  type APIGatewayBotInfo,
  ApplicationFlags,
  GatewayCloseCodes,
  GatewayDispatchEvents,
  type GatewayDispatchPayload,
  GatewayIntentBits,
  Routes,
} from 'discord-api-types/v10';
import { type Api, describeError, ownSignal, REFUSED_TOKEN } from './api.ts';

/** Discord resets the token of a bot that starts 1,000 sessions in a day. This allows 720. */
const MAX_RECONNECT_WAIT_MS = 120_000;
const MAX_READY_WAIT_MS = 60_000;
/** A dead peer would never answer the closing handshake. */
const MAX_CLOSE_WAIT_MS = 500;

/** Discord forbids another try after these. */
const FINAL_CLOSE_CODES = [
  GatewayCloseCodes.AuthenticationFailed,
  GatewayCloseCodes.InvalidShard,
  GatewayCloseCodes.ShardingRequired,
  GatewayCloseCodes.InvalidAPIVersion,
  GatewayCloseCodes.InvalidIntents,
  GatewayCloseCodes.DisallowedIntents,
];

class ConnectionRefused extends Error {}

export interface GatewayListener {
  take(event: GatewayDispatchPayload): void;
  /** Says that Discord has just answered on a live session, or else why there is none. */
  report(problem?: string): void;
}

/**
 * Keeps one session alive. Left to itself, the library tries a dead one twice a second for ever, so each of its
 * shards gets one socket only. A session that was live gets one try at resuming, and is then replaced.
 */
export class Gateway {
  readonly #api: Api;
  readonly #listener: GatewayListener;
  readonly #signal: AbortSignal;
  #resumable?: { options: FetchingStrategyOptions; session: SessionInfo };

  constructor(api: Api, listener: GatewayListener, signal: AbortSignal) {
    this.#api = api;
    this.#listener = listener;
    this.#signal = signal;
  }

  run(): Promise<void> {
    return keepConnected(
      {
        signal: this.#signal,
        firstWaitMs: 500,
        maxWaitMs: MAX_RECONNECT_WAIT_MS,
        report: (problem) => this.#listener.report(problem),
        diagnose: (error) => ({ problem: describeError(error), final: error instanceof ConnectionRefused }),
      },
      (succeeded) => this.#connect(succeeded),
    );
  }

  /** Lasts as long as one socket, and throws why it ended. */
  async #connect(succeeded: () => void): Promise<never> {
    const options = this.#resumable?.options ?? (await this.#fetchOptions());
    let session = this.#resumable?.session ?? null;
    this.#resumable = undefined;
    let [isLive, hasEnded] = [false, false];

    const shard = new WebSocketShard(
      {
        options,
        // The library asks this before it connects again. With no answer, it never does.
        retrieveSessionInfo: () => (hasEnded ? new Promise<never>(() => {}) : session),
        updateSessionInfo: (_, info) => void (session = info),
        waitForIdentify: async () => {},
      },
      0,
    );
    const { promise: ended, reject: end } = Promise.withResolvers<never>();
    const deadline = setTimeout(
      () => end(new Error(`Discord gave no session in ${MAX_READY_WAIT_MS / 1000} s.`)),
      MAX_READY_WAIT_MS,
    );
    shard.on(WebSocketShardEvents.Dispatch, ({ data: event }) => {
      this.#listener.take(event);
      // An open socket proves nothing. Only these two show that the session works.
      if (event.t !== GatewayDispatchEvents.Ready && event.t !== GatewayDispatchEvents.Resumed) return;
      isLive = true;
      clearTimeout(deadline);
      succeeded();
      this.#listener.report();
    });
    shard.on(WebSocketShardEvents.HeartbeatComplete, () => isLive && this.#listener.report());
    shard.on(WebSocketShardEvents.Closed, ({ code }) => end(explainClose(code)));
    shard.on(WebSocketShardEvents.Error, ({ error }) => end(error));
    shard.connect().catch(end);

    try {
      return await unlessAborted(this.#signal, ended);
    } finally {
      hasEnded = true;
      clearTimeout(deadline);
      if (isLive && session) this.#resumable = { options, session };
      await destroyShard(shard);
    }
  }

  async #fetchOptions(): Promise<FetchingStrategyOptions> {
    const get = (route: `/${string}`): Promise<unknown> =>
      this.#api.rest.get(route, { signal: ownSignal(this.#signal) });
    const { flags } = (await get(Routes.currentApplication())) as APIApplication;
    const gatewayInformation = (await get(Routes.gatewayBot())) as APIGatewayBotInfo;
    if (gatewayInformation.session_start_limit.remaining < 1)
      throw new Error('Discord allows this bot no more sessions today.');

    // Asking for the text of other people's messages without permission would end the connection.
    const { Guilds, GuildMessages, DirectMessages, MessageContent } = GatewayIntentBits;
    const mayRead =
      flags & (ApplicationFlags.GatewayMessageContent | ApplicationFlags.GatewayMessageContentLimited);
    const intents = Guilds | GuildMessages | DirectMessages | (mayRead ? MessageContent : 0);
    const { token } = this.#api;
    return { ...DefaultWebSocketManagerOptions, token, intents, gatewayInformation, shardCount: 1 };
  }
}

/**
 * `destroy` leaves a socket that is still opening as it is, and takes its error listener away, so that its timeout
 * would end the process. The library has no public way to reach that socket.
 */
async function destroyShard(shard: WebSocketShard): Promise<void> {
  const socket: (NodeJS.EventEmitter & { terminate(): void }) | null = shard['connection'];
  socket?.on('error', () => {});
  await briefly(MAX_CLOSE_WAIT_MS, () => shard.destroy());
  socket?.terminate();
}

function explainClose(code: GatewayCloseCodes): Error {
  if (!FINAL_CLOSE_CODES.includes(code)) return new Error('The connection to Discord was lost.');
  const problem =
    code === GatewayCloseCodes.AuthenticationFailed
      ? REFUSED_TOKEN
      : `Discord refused the connection with ${code} (${GatewayCloseCodes[code]}). Check the bot in the developer portal.`;
  return new ConnectionRefused(`${problem} Then run \`claw gateway restart\`.`);
}
