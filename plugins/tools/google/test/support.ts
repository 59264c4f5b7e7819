import { expect } from 'vitest';
import { ACCOUNT, CLIENT, startGoogle } from '../../../../test/fakes/google.ts';
import { startClaw } from '../../../../test/support/subagents.ts';
import { bundledPlugin } from '../../../../test/support/plugins.ts';

export const plugin = () => bundledPlugin('google');

/** The agent in Paris, signed in to a fake of Google. */
export async function signedIn(...plugins) {
  const google = await startGoogle();
  const settings = {
    account: ACCOUNT,
    clientId: CLIENT.client_id,
    clientSecretEnv: 'SECRET',
    refreshTokenEnv: 'REFRESH',
  };
  const claw = await startClaw({
    plugins: [plugin(), ...plugins],
    config: {
      timeZone: 'Europe/Paris',
      google: { ...settings, gmail: true, calendar: true, apiRoot: google.url },
    },
    secrets: { SECRET: CLIENT.client_secret, REFRESH: google.signedIn() },
  });
  const outbox = await claw.kernel.find('outbox');

  /**
   * Has the model call a tool in a fresh context, and returns its result with the question that the owner was `asked`, if any.
   * `answer` is called then, and returns approve or deny.
   */
  async function call(name, args = {}, answer = () => 'deny', input = {}) {
    claw.history.reset('owner');
    claw.parent.script([[name, args]], 'Done.');
    const id = claw.say('Go.', input);
    const isDone = () => claw.inbox.receipt(id).reply !== undefined;
    const question = () => outbox.deliveries(id).find((each) => each.id.includes('#approval'));
    await expect.poll(() => isDone() || question(), { interval: 2 }).toBeTruthy();
    const asked =
      question() && claw.store.get('SELECT output FROM outbox_outputs WHERE id = ?', question().id);
    const text = asked && JSON.parse(asked.output).text;
    if (asked)
      await (
        await claw.kernel.load('commands', answer())
      )(/\/deny (\w+)/.exec(text)[1], { inputs: [{ replyTo: question().to }] });
    await expect.poll(isDone, { interval: 2 }).toBe(true);
    return { ...claw.parent.requests.at(-1).messages.at(-1), asked: text };
  }
  return { ...claw, google, call };
}

export const yes = () => 'approve';
