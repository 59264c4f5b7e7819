// config.yaml edited by hand while the gateway runs.
import { expect, test } from 'vitest';
import { finishSlowTool, installSlowTool, slowRuns } from '../../test/support/script.ts';
import { end, homeWithTelegram } from '../../test/support/telegram.ts';

const starts = (gateway) => gateway.stderr.match(/Ready/g).length;

test('an edit waits for the running tool, then applies, and no message is lost or answered twice', async () => {
  const { home, model, ann, admit } = await homeWithTelegram();
  await admit(ann, '--owner');
  await installSlowTool(home);
  const gateway = await home.gateway();
  model.script([['slow', {}]], 'First.', 'Second.');
  model.always((request) => request.model);
  ann.say('one');
  await expect.poll(() => slowRuns(home)).toBe(1);

  home.configure({ model: 'custom/newer' });
  await expect.poll(() => gateway.stderr).toContain('has changed');
  ann.say('two');
  expect(await home.json('gateway', 'status')).toMatchObject({ ready: true });
  finishSlowTool(home);
  await expect.poll(() => starts(gateway)).toBe(2);
  ann.say('three');

  await expect.poll(() => ann.texts).toEqual(['First.', 'Second.', 'newer']);
  expect(slowRuns(home)).toBe(1);
});

test('a bad edit leaves the last good config running, also after a crash, and the owner is told once', async () => {
  const { home, model, ann, admit } = await homeWithTelegram();
  await admit(ann, '--owner');
  const good = home.read('config.yaml');
  const first = await home.gateway();
  await ann.ask('Hello');
  const warnings = () => ann.texts.filter((text) => text.includes('last good config'));

  const port = new URL(model.url).port;
  const edits = [
    [`${good}timeoutSeconds: soon\n`, 'timeoutSeconds must be number'],
    ['', 'is empty or missing'],
    [good.replace('port: 0', `port: ${port}`), `Port ${port} is in use`],
    [`${good}model: [oops\n`, 'at line'],
  ];
  for (const [text, fault] of edits) {
    home.write('config.yaml', text);
    await expect.poll(() => warnings().at(-1)).toContain(fault);
  }

  await end(first, 'SIGKILL');
  await home.gateway();
  ann.say('Still there?');
  await expect.poll(() => ann.texts.filter((text) => text === 'ok')).toHaveLength(2);
  expect(warnings().filter((text) => text.startsWith('⚠️ The gateway'))).toHaveLength(edits.length);
  expect((await home.json('gateway', 'status')).configFault).toContain('at line');

  home.write('config.yaml', good);
  await expect.poll(async () => (await home.json('gateway', 'status')).configFault).toBeUndefined();
});
