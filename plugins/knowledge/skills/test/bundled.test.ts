// The bundled skills as claw finds them, and as a model follows them.
import { globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { checkSkill, parseSkill } from '@claw/core/lib/skill';
import { describe, expect, test } from 'vitest';
import { startOpenMeteo, startSite } from '../../../../test/fakes/sites.ts';
import { Home, homeWithModel, ROOT } from '../../../../test/support/home.ts';
import { needsSandbox } from '../../../../test/support/sandbox.ts';

const NAMES = globSync('*/SKILL.md', { cwd: join(ROOT, 'skills') }).map(dirname);
const textOf = (name) => readFileSync(join(ROOT, 'skills', name, 'SKILL.md'), 'utf8');
const lastResult = ({ messages }) => messages.at(-1).content;

test.for(NAMES)('%s meets the specification, and its description is short', (name) => {
  expect(checkSkill(textOf(name), name)).toEqual([]);
  expect(parseSkill(textOf(name), name).description.length).toBeLessThanOrEqual(130);
});

test('a new home has them all, trusted and ready', async () => {
  const skills = await new Home().json('skill', 'list');
  const ready = skills.filter(({ trusted, problem }) => trusted && !problem).map(({ name }) => name);
  expect(ready).toEqual(expect.arrayContaining(NAMES));
});

test('every claw command, flag, setting and chat command that they name exists', () => {
  const manifests = globSync('cli/dist/plugins/*/package.json', { cwd: ROOT }).map(
    (file) => JSON.parse(readFileSync(join(ROOT, file), 'utf8')).claw,
  );
  const text = NAMES.map(textOf).join('\n');
  const settings = manifests.flatMap(({ config }) => Object.keys(config?.properties ?? {}));
  expect(settings).toEqual(expect.arrayContaining(text.match(/(?<=claw config [gs]et )\w+/g)));
  const commands = manifests.flatMap(({ contributes }) =>
    Object.keys({ ...contributes?.commands, ...contributes?.operations }),
  );
  expect(commands).toEqual(expect.arrayContaining(textOf('claw-guide').match(/(?<=`\/)[a-z]+/g)));

  const home = new Home();
  const uses = Array.from(text.matchAll(/`claw ([a-z]+(?: [a-z]+\b)?)([^`]*)`/g));
  const checks = Object.entries(Object.groupBy(uses, ([, words]) => words)).map(async ([words, lines]) => {
    const help = await home.run(...words.split(' '), '--help');
    expect(help).toContain(`Usage: claw ${words}`);
    for (const flag of lines.flatMap(([, , rest]) => rest.match(/--[\w-]+/g) ?? []))
      expect(help).toContain(flag);
  });
  return Promise.all(checks);
});

describe('in the sandbox', () => {
  needsSandbox();

  /** Has the model load a skill and run its script, as the skill's text writes it, with these arguments. */
  async function follow(name, site, ...runs) {
    const { home, model } = await homeWithModel();
    // Claw's own Node is not on this PATH.
    home.env.PATH = '/usr/bin:/bin';
    await home.run('grant', 'add', '--host', site.host);
    const shell = (request) => {
      const [script] = /^"\$CLAW_NODE" "[^"]+"/m.exec(lastResult(request));
      return [['shell', { command: runs.map((args) => `${script} ${args}`).join(' && ') }]];
    };
    model.script([['skill', { name }]], shell, lastResult);
    return { home, reply: await home.run('ask', 'Go') };
  }

  test('the weather skill reaches its service through the proxy', async () => {
    const site = await startOpenMeteo();
    const { reply } = await follow('weather', site, `Paris --api ${site.url} --geocoding-api ${site.url}`);
    expect(reply).toContain('Mon 2027-01-04: light rain, -1 °C to 9 °C');
    expect(reply).not.toContain('Warning');
  });

  test('the feeds skill keeps its state in the workspace', async () => {
    const body = '<rss><channel><title>Blog</title><item><title>Hello</title></item></channel></rss>';
    const site = await startSite({ '/rss': { type: 'text/xml', body } });
    const { home, reply } = await follow('feeds-digest', site, `add ${site.url}/rss`, 'new', 'new');
    expect(reply).toMatch(/## Blog\n- Hello\nNothing new\.$/);
    expect(JSON.parse(home.read('agents/main/feeds.json')).feeds).toHaveLength(1);
  });

  test('a script is told which grant it lacks', async () => {
    const [granted, other] = [await startSite({}), await startSite({})];
    const { reply } = await follow('feeds-digest', granted, `add ${other.url}`);
    expect(reply).toContain(`claw grant add --host`);
    expect(other.requests).toEqual([]);
  });
});
