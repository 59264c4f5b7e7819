import { setTimeout as sleep } from 'node:timers/promises';
import type { LoginPrompt } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import { Api, POLL_MS } from './api.ts';
import type { Binding, Settings } from './credentials.ts';

const MAX_QR_CODES = 3;
/** @limit The time to scan and confirm the QR code of a Weixin login. */
const MAX_LOGIN_MS = 8 * 60_000;
const PAUSE_MS = 1000;
const BRIEF_PAUSE_MS = 100;

interface Status {
  status?: string;
  bot_token?: string;
  ilink_bot_id?: string;
  ilink_user_id?: string;
  baseurl?: string;
  redirect_host?: string;
  /** With the status `failed`, which stands for a poll that got no answer. */
  problem?: string;
}

/** `unchanged` means that the phone is bound to the token that was offered. */
type Outcome = { token: string; binding: Binding } | 'unchanged';

/** Shows QR codes until one is scanned and confirmed. */
export async function scan(prompt: LoginPrompt<Settings>, workingToken?: string): Promise<Outcome> {
  const api = new Api(prompt.settings.apiRoot);
  const deadline = Date.now() + MAX_LOGIN_MS;
  for (let codes = 0; codes < MAX_QR_CODES; codes++) {
    const { qrcode, qrcode_img_content: address } = await api.post<Record<string, string | undefined>>(
      'get_bot_qrcode?bot_type=3',
      { local_token_list: workingToken ? [workingToken] : [] },
    );
    if (!qrcode || !address) throw new Error('Weixin gave no QR code. Try again later.');
    prompt.showQr(address);
    prompt.say(`Scan this with Weixin. If it does not scan, open ${address}`);
    const outcome = await follow(prompt, api, qrcode, deadline);
    if (outcome) return outcome;
  }
  throw new Error(`None of ${MAX_QR_CODES} QR codes was confirmed. Run the command again.`);
}

/** Follows one code. Nothing means that it is spent. */
async function follow(
  prompt: LoginPrompt<Settings>,
  api: Api,
  qrcode: string,
  deadline: number,
): Promise<Outcome | undefined> {
  const query = new URLSearchParams({ qrcode });
  let before: Status = { status: 'wait' };
  while (Date.now() < deadline) {
    const now = await api
      .get<Status>(`get_qrcode_status?${query.toString()}`, { holdMs: POLL_MS })
      .catch((error: unknown): Status => ({ status: 'failed', problem: messageOf(error) }));
    const changed = now.status !== before.status;
    before = now;

    switch (now.status) {
      case 'confirmed':
        return confirmed(now, api);
      case 'binded_redirect':
        return 'unchanged';
      case 'expired':
        prompt.say('That code has expired.');
        return undefined;
      case 'verify_code_blocked':
        prompt.say('Those digits were wrong too often.');
        return undefined;
      case 'need_verifycode':
        if (query.has('verify_code')) prompt.say('Those digits did not match.');
        query.set('verify_code', await prompt.ask('Which digits does your phone show?'));
        continue;
      case 'scaned_but_redirect':
        if (now.redirect_host) api = new Api(`${new URL(api.root).protocol}//${now.redirect_host}`);
        break;
      case 'scaned':
        query.delete('verify_code');
        if (changed) prompt.say('Scanned. Confirm on your phone.');
        break;
      case 'failed':
        if (changed) prompt.say(`${now.problem} Trying again.`);
    }
    await sleep(changed ? BRIEF_PAUSE_MS : PAUSE_MS);
  }
  throw new Error(`No QR code was confirmed in ${MAX_LOGIN_MS / 60_000} minutes. Run the command again.`);
}

function confirmed(
  { bot_token: token, ilink_bot_id: bot, ilink_user_id: user, baseurl }: Status,
  api: Api,
): Outcome {
  if (!token || !bot) throw new Error('Weixin confirmed the login, but gave no bot. Run the command again.');
  const root = baseurl || api.root;
  if (![new URL(api.root).protocol, 'https:'].includes(URL.parse(root)?.protocol ?? ''))
    throw new Error(`Weixin named ${root} as the bot's server, which is no HTTPS address.`);
  return { token, binding: { bot, user, root } };
}
