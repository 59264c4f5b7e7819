import { testKernel, testLink } from '@claw/core/testing';
import { expect, onTestFinished } from 'vitest';
import { fakeSlack } from '../../../../test/fakes/slack.ts';
import { bundledPlugin } from '../../../../test/support/plugins.ts';

export const plugin = bundledPlugin('channel-slack');

/** The built plugin and a fake Slack, not yet connected. */
export async function setUp() {
  const slack = await fakeSlack();
  const secrets = { ...slack.secrets };
  const channel = await testKernel([plugin], { secrets }).kernel.load('channels', 'slack');
  const link = testLink('slack', {
    tokenEnv: 'SLACK_BOT_TOKEN',
    appTokenEnv: 'SLACK_APP_TOKEN',
    apiRoot: slack.url,
  });

  /** Waits until `count` messages are committed, and returns them. */
  async function heard(count) {
    await expect.poll(() => link.committed.length).toBe(count);
    return link.committed;
  }
  return { slack, secrets, channel, link, heard };
}

export async function connected() {
  const parts = await setUp();
  const connection = await parts.channel.connect(parts.link);
  onTestFinished(() => connection.close());
  await expect.poll(() => parts.link.reports).toContain(undefined);
  const to = { channel: 'slack', chat: 'DANN' };
  return {
    ...parts,
    connection,
    to,
    send: (content) => connection.send({ id: 'piece', to, text: '', ...content }),
  };
}
