// Learning a service that needs a key.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { needsSandbox, startServer } from '../../../../test/support/sandbox.ts';
import { toolResults } from '../../../../test/support/script.ts';
import { homeOnWire } from '../../../../test/support/wire.ts';

needsSandbox();

const containing = (text) => expect.stringContaining(text);
const lesson = {
  name: 'tides',
  description: 'Gives the times of high water.',
  instructions: 'Call the service.',
};

async function start() {
  const { home, model, owner } = await homeOnWire();
  const service = await startServer();
  home.write('secrets.env', 'TIDES_KEY=tides-secret\n');
  await home.gateway();

  /** One turn with these calls, in which the owner presses this button at each question. */
  async function turn(label, ...calls) {
    const questions = [];
    model.script(...calls.map((call) => [call]), 'Done.');
    const [from, firstRequest] = [owner.pieces().length, model.requests.length];
    await owner.send('Go');
    for (;;) {
      const next = () =>
        owner
          .pieces()
          .slice(from)
          .filter(({ text, buttons }) => buttons?.length || text === 'Done.')[questions.length];
      await expect.poll(next).toBeDefined();
      const { text, buttons } = next();
      if (text === 'Done.')
        return { questions, results: model.requests.slice(firstRequest + 1).flatMap(toolResults) };
      questions.push(text);
      await owner.send(buttons.find((button) => button.label === label).reply);
    }
  }
  const access = { hosts: [service.host], secrets: ['TIDES_KEY'] };
  return { home, service, turn, access, command: `curl -sf --noproxy '' ${service.url}/$TIDES_KEY` };
}

test('a key is tried before there is a skill, and one more question saves the skill with its access', async () => {
  const { home, service, turn, access, command } = await start();
  const trial = ['skill_shell', { command, ...access }];
  const tried = await turn('Yes', trial, trial);
  expect(tried.questions).toEqual([containing(`hosts: ${service.host}\nsecrets: TIDES_KEY`)]);
  expect(service.requests).toEqual(['/tides-secret', '/tides-secret']);

  const saved = await turn('Yes', ['save_skill', { ...lesson, ...access }]);
  expect(saved.questions).toEqual([expect.stringMatching(/secrets: TIDES_KEY.*Call the service/s)]);
  expect(saved.results.at(-1)).toContain('ready to use');
  await home.run('skill', 'check', 'tides');

  const updated = await turn('Yes', ['save_skill', { ...lesson, instructions: 'Call it twice.' }]);
  expect(updated.questions).toHaveLength(1);
  expect((await home.json('skill', 'info', 'tides')).granted).toMatchObject(access);
  await home.run('ask', '/new');
  const used = await turn('No', ['skill_shell', { name: 'tides', command }]);
  expect([used.questions, used.results.at(-1)]).toEqual([[], 'served']);
});

test('a key that is not set is named, and the skill is not called ready', async () => {
  const { turn, command } = await start();
  const secrets = ['MAPS_KEY'];
  const { questions, results } = await turn(
    'Yes',
    ['skill_shell', { command, secrets }],
    ['save_skill', { ...lesson, secrets }],
  );
  expect(questions).toHaveLength(1);
  expect(results).toEqual(Array(2).fill(containing('Not set yet: MAPS_KEY')));
  expect(results.join()).not.toContain('ready');
});

test("a no runs and saves nothing, and claw's own secrets are not even asked for", async () => {
  const { home, service, turn, access, command } = await start();
  const both = (more) => [
    ['skill_shell', { command, ...more }],
    ['save_skill', { ...lesson, ...more }],
  ];
  const { questions, results } = await turn('No', ...both(access), ...both({ secrets: ['OPENAI_API_KEY'] }));
  expect(questions).toHaveLength(2);
  expect(results).toEqual(['said no', 'said no', 'own secrets', 'own secrets'].map(containing));
  expect([service.requests, existsSync(join(home.workspace, 'skills/tides'))]).toEqual([[], false]);
});
