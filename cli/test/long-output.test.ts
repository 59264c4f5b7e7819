import { join } from 'node:path';
import { readText } from '@claw/core/lib';
import { expect, test } from 'vitest';
import { Home } from '../../test/support/home.ts';

test('a long output ends when its reader has gone, and a suspended reader does not keep the gateway from stopping', async () => {
  const home = new Home();
  await home.install(
    'flood',
    { contributes: { cli: { flood: { description: 'Print 40 MB', example: 'claw flood' } } } },
    `import { appendFileSync } from 'node:fs';
     export default (ctx) => ctx.add('cli', 'flood', async ({ print, drained }) => {
       const note = (text) => appendFileSync(process.env.HOME + '/endings', text);
       for (let part = 0; part < 200; part++) {
         print('x'.repeat(200_000));
         await drained().catch((error) => (note('gone '), Promise.reject(error)));
       }
       note('whole');
     });`,
  );
  const gateway = await home.gateway();
  const endings = () => readText(join(home.userHome, 'endings'));
  function floodUntil(signal: 'SIGKILL' | 'SIGSTOP') {
    const { process: reader } = home.start(['flood']);
    return new Promise((resolve) => reader.stdout!.once('data', () => resolve(reader.kill(signal))));
  }

  await floodUntil('SIGKILL');
  await expect.poll(endings).toBe('gone ');

  await floodUntil('SIGSTOP');
  gateway.process.kill('SIGTERM');
  expect((await gateway.done).code).toBe(0);
  expect(endings()).toBe('gone whole');
});
