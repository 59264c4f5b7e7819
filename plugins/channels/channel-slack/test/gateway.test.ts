// The built gateway and Slack's SDK, between a fake Slack and a fake model.
import { expect, test } from 'vitest';
import { chunk } from '../../../../test/fakes/openai-answers.ts';
import { fakeSlack } from '../../../../test/fakes/slack.ts';
import { homeWithModel } from '../../../../test/support/home.ts';
import { end, lastSaid } from '../../../../test/support/telegram.ts';

test('an owner sets Slack up and chats, through a rate limit, a repeat, a lost socket and a crash', async () => {
  const slack = await fakeSlack();
  const { home, model } = await homeWithModel(
    { transcriptionModel: 'custom/whisper-1' },
    { transcribe: String },
  );
  model.always((request) => `Heard ${lastSaid(request)}`);
  Object.assign(home.env, slack.secrets);
  expect(await home.run('channel', 'add', 'slack', '--api-root', slack.url, '--owner', 'UANN')).toContain(
    '@claw in Acme',
  );
  const gateway = await home.gateway();
  await expect.poll(() => slack.sockets.size).toBe(1);

  slack.failNext('chat.postMessage', 429);
  slack.redeliver(slack.say('Hello'));
  await expect.poll(() => slack.texts()).toEqual(['Heard Hello']);

  slack.drop();
  const { ts } = slack.say('Lunch?', { channel: 'CTEAM' });
  const rest = Promise.withResolvers();
  async function* slowly() {
    yield chunk({ content: 'At the usual ' });
    await rest.promise;
    yield chunk({ content: 'place.' }, 'stop');
  }
  model.script({ chunks: slowly() });
  slack.say('<@UBOT> where?', { channel: 'CTEAM', thread_ts: ts });
  await expect.poll(() => slack.sent('CTEAM')).toMatchObject([{ text: 'Writing…', thread_ts: ts }]);
  rest.resolve();
  await expect
    .poll(() => slack.sent('CTEAM'))
    .toMatchObject([{ text: 'At the usual place.', thread_ts: ts }]);

  await end(gateway, 'SIGKILL');
  slack.share('audio_message.m4a', 'Buy milk', { subtype: 'slack_audio' });
  const second = await home.gateway();
  await expect.poll(() => slack.texts()).toEqual(['Heard Hello', 'Heard Buy milk']);
  expect(model.requests).toHaveLength(3);
  expect(await home.json('channel', 'list')).toMatchObject([{ name: 'slack', state: 'receiving' }]);
  await end(second, 'SIGTERM');
  expect(second.process.exitCode).toBe(0);
});
