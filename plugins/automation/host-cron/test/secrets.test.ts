import { expect, test } from 'vitest';
import { fakeCrontab } from '../../../../test/fakes/crontab.ts';
import { InProcessHome } from '../../../../test/support/in-process.ts';

test.each([
  ['after a line with no value', 'UNUSED= \nMY_KEY=hunter2hunter2\n', false],
  ['with a # in front', 'MY_KEY=#hunter2hunter2\n', false],
  ['with no value', 'MY_KEY= \nOTHER=hunter2hunter2\n', true],
])('sync judges a secret %s as the jobs will read it', async (_, secrets, isMissing) => {
  const home = new InProcessHome({
    model: 'custom/test',
    providers: { custom: { baseUrl: 'http://127.0.0.1:1/v1', apiKeyEnv: 'MY_KEY' } },
    morningBrief: { at: '06:00' },
  });
  Object.assign(home.env, { MY_KEY: 'hunter2hunter2', PATH: `${fakeCrontab().dir}:${home.env.PATH}` });
  home.write('secrets.env', secrets);
  const { code, stderr } = await home.try('cron', 'sync');
  expect([code, stderr.includes('claw secret set MY_KEY')]).toEqual([0, isMissing]);
});
