import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs, pause, unlessAborted } from '@claw/core/lib';
import {
  type APIApplication,
  ApplicationFlags,
  Client,
  type ClientOptions,
  Events,
  GatewayCloseCodes,
  type GatewayDispatchPayload,
  GatewayIntentBits,
  Options,
  Routes,
  SimpleShardingStrategy,
} from 'discord.js';
import { type Api, ownSignal, reasonOf, REFUSED_TOKEN } from './api.ts';

/** Discord resets the token of a bot that starts 1,000 sessions in a day. This allows 720. */
const MAX_WAIT_MS = 120_000;
const READY_MS = 60_000;

/** Events are read as they come from the wire, so nothing that grows with the talk needs keeping. */
const makeCache = Options.cacheWithLimits({
  MessageManager: 0,
  UserManager: 0,
  GuildMemberManager: 0,
  ThreadMemberManager: 0,
  GuildEmojiManager: 0,
  GuildStickerManager: 0,
  PresenceManager: 0,
  VoiceStateManager: 0,
});

export interface Listener {
  take(event: GatewayDispatchPayload): void;
  /** Says that Discord has just answered on a live session, or else why there is none. */
  report(problem?: string): void;
}

interface End {
  problem: string;
  /** Discord forbids another try. */
  final?: boolean;
}

/**
 * Keeps one session alive. Left to itself, discord.js tries a dead one twice a second for ever. Here it gets one
 * try at resuming, and after that its client is dropped for a new one, with back-off.
 */
export class Gateway {
  readonly #api: Api;
  readonly #listener: Listener;
  /** Only READY and RESUMED reset it. An open socket proves nothing. */
  #failures = 0;

  constructor(api: Api, listener: Listener) {
    this.#api = api;
    this.#listener = listener;
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const end = await this.#session(signal).catch((error: unknown): End => ({ problem: reasonOf(error) }));
      if (signal.aborted) return;
      this.#listener.report(end.problem);
      if (end.final) return;
      await pause(backoffMs(++this.#failures, 1000, MAX_WAIT_MS), signal);
    }
  }

  async #session(signal: AbortSignal): Promise<End> {
    const intents = await this.#intents(signal);
    const { promise: ended, resolve: end } = Promise.withResolvers<End>();
    let state: 'starting' | 'live' | 'resuming' | 'over' = 'starting';
    const giveUp = (why: End): void => ((state = 'over'), end(why));
    const deadline = setTimeout(() => {
      if (state !== 'live') giveUp({ problem: `Discord gave no session in ${READY_MS / 1000} s.` });
    }, READY_MS);

    const { client, destroy } = newClient(this.#api, intents, {
      heartbeat: () => state === 'live' && this.#listener.report(),
      mayGoOn: (resumable) => {
        if (state === 'resuming' && !resumable) giveUp({ problem: 'Discord ended the session.' });
        return state !== 'over';
      },
    });
    client.on(Events.Raw, (event: GatewayDispatchPayload) => {
      if (state === 'over') return;
      this.#listener.take(event);
      if (!['READY', 'RESUMED'].includes(event.t)) return;
      [state, this.#failures] = ['live', 0];
      this.#listener.report();
    });
    client.on(Events.ShardReconnecting, () => {
      const problem = 'The connection to Discord was lost.';
      if (state !== 'live') return giveUp({ problem });
      state = 'resuming';
      deadline.refresh();
      this.#listener.report(problem);
    });
    client.on(Events.ShardDisconnect, ({ code }) => giveUp({ problem: closedFor(code), final: true }));
    const fail = (error: unknown): void => giveUp({ problem: reasonOf(error) });
    client.on(Events.ShardError, fail).on(Events.Error, fail);
    client.login(this.#api.token).catch(fail);

    try {
      return await unlessAborted(signal, ended);
    } finally {
      state = 'over';
      clearTimeout(deadline);
      await destroy();
    }
  }

  /** Asking for the text of other people's messages without leave would end the connection. */
  async #intents(signal: AbortSignal): Promise<number> {
    const { Guilds, GuildMessages, DirectMessages, MessageContent } = GatewayIntentBits;
    const { flags } = (await this.#api.rest.get(Routes.currentApplication(), {
      signal: ownSignal(signal),
    })) as APIApplication;
    const mayRead =
      flags & (ApplicationFlags.GatewayMessageContent | ApplicationFlags.GatewayMessageContentLimited);
    return Guilds | GuildMessages | DirectMessages | (mayRead ? MessageContent : 0);
  }
}

interface Hooks {
  heartbeat(): void;
  /** Asked before each connection, among other times. */
  mayGoOn(resumable: boolean): boolean;
}

/** The part of discord.js's private state that `destroy` needs. */
interface Shards {
  shards: Map<
    number,
    { connection: { on(event: 'error', ignore: () => void): void; terminate(): void } | null }
  >;
}

/**
 * A client that can really be stopped. `Client.destroy` misses one that is between two tries, which then connects
 * again, and it leaves a socket that is still opening with no error listener, which would end the process.
 */
function newClient(
  api: Api,
  intents: number,
  hooks: Hooks,
): { client: Client; destroy: () => Promise<void> } {
  let strategy: Shards | undefined;
  const ws: ClientOptions['ws'] = {
    buildStrategy(manager) {
      const retrieve = manager.options.retrieveSessionInfo.bind(manager.options);
      manager.options.retrieveSessionInfo = async (shard) => {
        const session = await retrieve(shard);
        return hooks.mayGoOn(!!session) ? session : new Promise<never>(() => {});
      };
      (manager as unknown as NodeJS.EventEmitter).on('heartbeat', () => hooks.heartbeat());
      const made = new SimpleShardingStrategy(manager);
      strategy = made as unknown as Shards;
      return made;
    },
  };
  const client = new Client({ intents, makeCache, ws, rest: { api: api.root } });

  async function destroy(): Promise<void> {
    const socket = strategy?.shards.get(0)?.connection;
    socket?.on('error', () => {});
    // A dead peer would never answer the closing handshake.
    await Promise.race([client.destroy(), sleep(500, undefined, { ref: false })]);
    socket?.terminate();
  }
  return { client, destroy };
}

function closedFor(code: GatewayCloseCodes): string {
  const problem =
    code === GatewayCloseCodes.AuthenticationFailed
      ? REFUSED_TOKEN
      : `Discord refused the connection with ${code} (${GatewayCloseCodes[code]}). Check the bot in the developer portal.`;
  return `${problem} Then run \`claw gateway restart\`.`;
}
