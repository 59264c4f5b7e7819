import type { Context } from '@claw/core';
import { isLoginExpired, WeixinError, explainExpiredLogin } from './api.ts';
import { Cdn } from './cdn.ts';
import { loadCredentials, saveCredentials, type Credentials, type Settings } from './credentials.ts';
import type { Account } from './account.ts';
import type manifest from './manifest.ts';
import { receive } from './receive.ts';
import { limits, Sender } from './sender.ts';
import { AccountState } from './state.ts';
import { Typing } from './typing.ts';

const MAX_STOP_NOTICE_MS = 1000;

export default function start(ctx: Context<typeof manifest>): void {
  /** The account that polls for each bot. Two would take each other's messages. */
  const polling = new Map<string, string>();

  function open(settings: Settings, account: string): Credentials {
    const credentials = loadCredentials(ctx, settings);
    if (!credentials) throw new Error(`It is not logged in. Run: claw channel login ${account}`);
    return credentials;
  }

  ctx.add('channels', 'weixin', {
    async login(prompt) {
      const { settings } = prompt;
      if (process.env[settings.tokenEnv]) {
        throw new Error(
          `${settings.tokenEnv} is set in this shell, and would hide the new token. Run: unset ${settings.tokenEnv}`,
        );
      }
      // Weixin gives no new token to a phone that is bound to the one offered, so a dead one is not offered.
      const old = loadCredentials(ctx, settings);
      const working = old && (await works(old).catch(() => false)) ? old : undefined;
      const outcome = await (await import('./login.ts')).scan(prompt, working?.token);

      if (outcome !== 'unchanged') saveCredentials(ctx, settings, outcome.token, outcome.binding);
      else if (!working)
        throw new Error('That phone is bound to another login. Remove the bot in Weixin, and try again.');
      const { bot, user } = open(settings, prompt.name);
      return { identity: bot, user };
    },

    async verify(settings) {
      const credentials = open(settings, 'NAME');
      if (!(await works(credentials))) throw new Error(explainExpiredLogin('NAME'));
      return credentials.bot;
    },

    async connect(link) {
      const { api, bot } = open(link.settings, link.name);
      const other = polling.get(bot);
      if (other)
        throw new Error(
          `The account "${other}" has the same bot. Give each a tokenEnv and a login of its own.`,
        );
      polling.set(bot, link.name);

      const stop = new AbortController();
      const signal = AbortSignal.any([stop.signal, ctx.signal]);
      const account: Account = {
        link,
        api,
        signal,
        cdn: new Cdn(api, link.settings.cdnRoot),
        state: new AccountState(link, bot),
      };
      const stopped = stayOnline(account).finally(() => polling.delete(bot));
      ctx.spawn(`polling ${link.name}`, () => stopped);

      const [sender, typing] = [new Sender(account), new Typing(account)];
      return {
        limits,
        send: (piece) => sender.send(piece).finally(() => typing.stop(piece.to.chat)),
        typing: ({ chat }) => typing.start(chat),
        close: () => (stop.abort(), stopped),
      };
    },
  });
}

/** Receives until the connection closes. The notices before and after are a courtesy, and may fail. */
async function stayOnline(account: Account): Promise<void> {
  const notify = (what: string, signal: AbortSignal): Promise<unknown> =>
    account.api.post(`msg/${what}`, {}, { signal }).catch(() => {});
  await Promise.all([notify('notifystart', account.signal), receive(account)]);
  await notify('notifystop', AbortSignal.timeout(MAX_STOP_NOTICE_MS));
}

/** Tries the token without receiving. Any refusal but that of the token itself shows that it is known. */
async function works({ api, user }: Credentials): Promise<boolean> {
  try {
    await api.post('getconfig', { ilink_user_id: user });
    return true;
  } catch (error) {
    if (isLoginExpired(error)) return false;
    if (error instanceof WeixinError && error.code < 0) return true;
    throw error;
  }
}
