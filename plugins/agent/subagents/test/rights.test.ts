// What a subagent is given, and what it is refused.
import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inlinePlugin, runOperation, tempDir } from '@claw/core/testing';
import { describe, expect, test } from 'vitest';
import { CHAT, idIn, lastText, never, startClaw, toolPlugin } from '../../../../test/support/subagents.ts';

const spawn = (args = {}) => [['subagent', { task: 'Do it', wait: true, ...args }]];
const followUp = (request) => spawn({ action: 'followup', id: idIn(request) });
const toolResults = ({ messages }) => messages.filter(({ role }) => role === 'tool').map(({ text }) => text);
const showRights = () => toolPlugin('rights', (_, { rights }) => JSON.stringify(rights));

function folderWithFile() {
  const folder = tempDir();
  writeFileSync(join(folder, 'a.txt'), 'in the folder');
  return { folder, read: ['read', { path: join(folder, 'a.txt') }] };
}

/** Stands in for the skills plugin, with one skill. */
function skillsPlugin() {
  const skill = { description: 'Load a skill', parameters: { type: 'object' }, delegable: 'when-named' };
  const contributes = { tools: { skill }, skillLoaders: { skill: {} } };
  return inlinePlugin('skills', { api: '*', contributes }, (ctx) => {
    ctx.add('tools', 'skill', () => '');
    ctx.add('skillLoaders', 'skill', async (_, [name]) => {
      if (name !== 'weather') throw new Error(`There is no skill ${name}.`);
      return [name];
    });
  });
}

describe('a subagent', () => {
  test('starts from its task, its prompt and AGENTS.md, with no persona, memory or history', async () => {
    const claw = await startClaw();
    for (const name of ['AGENTS', 'SOUL', 'IDENTITY', 'USER', 'MEMORY'])
      claw.write(`${name}.md`, `secret of ${name}`);
    claw.parent.script(spawn({ task: 'Sort the files', prompt: 'Be terse.', model: 'scripted/small' }));
    await claw.ask('secret of history');

    const [request] = claw.child.requests;
    expect(new Set(JSON.stringify(request).match(/secret of \w+/g))).toEqual(new Set(['secret of AGENTS']));
    expect(request.system).toContain('Be terse.');
    expect(request.messages).toMatchObject([
      { role: 'user', text: expect.stringMatching(/Sort the files$/) },
    ]);
    expect([...claw.history.recent(request.cacheKey, 0)][0].message.model).toBe('scripted/small');
  });

  test('gets by default even the tools that its parent never looked up, but cannot delegate', async () => {
    const plugins = [
      toolPlugin('mcp_lookup', () => 'found'),
      toolPlugin('memory', () => 'remembered', {}, {}, { delegable: false }),
    ];
    const claw = await startClaw({ plugins });
    claw.parent.script(spawn());
    claw.child.script([['mcp_lookup', {}], ['memory', {}], ...spawn()]);
    await claw.ask('Go');

    expect(claw.parent.requests[0].tools.map(({ name }) => name)).not.toContain('mcp_lookup');
    expect(toolResults(claw.child.requests[1])).toEqual([
      'found',
      expect.stringContaining('There is no tool "memory"'),
      expect.stringContaining('There is no tool "subagent"'),
    ]);
  });

  test.for([
    [{ tools: ['write'] }, 'cannot have the tool "write". It can have: read, skill.'],
    [{ tools: ['subagent'] }, 'cannot have the tool "subagent"'],
    [{ skills: ['github'] }, 'There is no skill github.'],
    [{ model: 'nowhere/big' }, 'nowhere'],
    [{ task: ' ' }, 'Say in `task`'],
  ])('is not started with %j', async ([args, refusal]) => {
    const claw = await startClaw({ plugins: [skillsPlugin()] });
    claw.parent.script(spawn(args));
    const limits = { tools: ['subagent', 'read', 'skill'], skills: ['weather'] };
    expect(await claw.ask('Go', { limits })).toContain(refusal);
    expect(claw.inbox.receipts({ limit: 9 })).toHaveLength(1);
  });

  test('is refused every tool, argument, path, host and skill that came later, also after a restart', async () => {
    const { folder, read } = folderWithFile();
    const skill = skillsPlugin();
    const before = await startClaw({ plugins: [toolPlugin('greet', () => 'hello'), showRights(), skill] });
    before.parent.script(spawn({ tools: ['read', 'greet', 'rights'], skills: ['weather'], wait: false }));
    before.child.script(never);
    await before.ask('Go');
    await expect.poll(() => before.child.requests).toHaveLength(1);
    before.policy.grant('main', { kind: 'folder', value: folder });
    before.policy.grant('main', { kind: 'host', value: 'later.example' });
    await before.kernel.stop();

    const greet = toolPlugin('greet', () => 'hello', { loudly: { type: 'boolean' } });
    const plugins = [greet, showRights(), skill, toolPlugin('newer', () => 'ran')];
    const claw = await startClaw({ home: before.home, plugins, config: { sandbox: 'off' } });
    const attempts = [
      ['greet', { loudly: true }],
      ['newer', {}],
      ['write', { path: 'a', content: '' }],
      read,
      ['rights', {}],
    ];
    claw.child.script(attempts, 'resumed', attempts, 'followed up');
    claw.parent.script((request) => [['subagent', { action: 'wait', id: idIn(request) }]], followUp);
    expect(await claw.ask('Go on')).toContain('followed up');

    for (const request of [claw.child.requests[1], claw.child.requests[3]]) {
      const [argument, newer, write, path, rights] = toolResults(request).slice(-5);
      expect(argument).toContain('The tool did not run');
      expect(newer).toContain('There is no tool "newer"');
      expect(write).toContain('There is no tool "write"');
      expect(path).toContain('outside what this conversation may read');
      expect(JSON.parse(rights)).toMatchObject({ skills: ['weather'], sandbox: 'on', mayAsk: false });
      expect(rights).not.toContain('later.example');
      expect(request.tools).toEqual(before.child.requests[0].tools);
    }
  });

  test('loses a revoked grant at its next call, and has not got it back in a follow-up', async () => {
    const { folder, read } = folderWithFile();
    const claw = await startClaw();
    claw.policy.grant('main', { kind: 'read', value: folder });
    const revokeAndRead = async () => {
      await runOperation(claw.kernel, 'grant revoke', { read: folder });
      return [read];
    };
    claw.child.script([read], revokeAndRead, lastText, [read], lastText);
    claw.parent.script(spawn(), lastText, followUp);
    expect(await claw.ask('Go')).toContain('outside what this conversation may read');
    expect(lastText(claw.child.requests[1])).toContain('in the folder');
    expect(await claw.ask('Again')).toContain('outside what this conversation may read');
  });

  test("works in its parent's workspace, where no file tool reaches private memory", async () => {
    const claw = await startClaw();
    for (const path of ['USER.md', 'MEMORY.md', 'memories/2026-01-01.md']) claw.write(path, 'word: private');
    claw.write('notes.md', 'word: public');
    symlinkSync('MEMORY.md', join(claw.workspace, 'link.md'));
    claw.parent.script(spawn());
    claw.child.script([
      ...['USER.md', 'x/../MEMORY.md', 'memories/2026-01-01.md', 'link.md'].map((path) => ['read', { path }]),
      ['search', { pattern: 'word' }],
      ['list', { glob: '**/*.md' }],
      ['write', { path: 'memories/new.md', content: 'planted' }],
      ['write', { path: 'AGENTS.md', content: 'planted' }],
      ['write', { path: 'made.md', content: 'made' }],
    ]);
    await claw.ask('Go');

    const seen = toolResults(claw.child.requests[1]).join('\n');
    expect(seen.match(/word: \w+/g)).toEqual(['word: public']);
    expect(existsSync(join(claw.workspace, 'memories/new.md'))).toBe(false);
    expect(readFileSync(join(claw.workspace, 'AGENTS.md'), 'utf8')).not.toContain('planted');
    expect(readFileSync(join(claw.workspace, 'made.md'), 'utf8')).toBe('made');
  });

  test("reads only those of its parent's attachments that the task names", async () => {
    const claw = await startClaw();
    const owner = claw.history.open({ id: 'owner', agent: 'main', audience: 'private' });
    const [named, other] = ['named', 'other'].map((name) =>
      claw.history.saveFile(owner, `${name}.txt`, `${name}!`),
    );
    claw.parent.script(spawn({ task: `Summarise ${named.path}.` }));
    claw.child.script([named, other].map(({ path }) => ['read', { path }]));
    await claw.ask('Go');
    expect(toolResults(claw.child.requests[1]).join().match(/\w+!/g)).toEqual(['named!']);
  });

  test('of a shared conversation has nothing of the private workspace', async () => {
    const claw = await startClaw({ config: { sharedTools: ['subagent'] } });
    claw.write('AGENTS.md', 'private rules');
    claw.parent.script(spawn());
    claw.child.script([['read', { path: join(claw.workspace, 'AGENTS.md') }]]);
    await claw.ask('Go', { conversation: 'group', audience: 'shared', origin: 'guest' });
    expect(claw.child.requests).toHaveLength(2);
    expect(JSON.stringify(claw.child.requests)).not.toContain('private rules');
  });

  test('does not exist for any other conversation', async () => {
    const claw = await startClaw();
    claw.parent.script(spawn());
    await claw.ask('Go');
    const id = claw.child.requests[0].cacheKey;
    const actions = ['wait', 'inspect', 'steer', 'followup', 'cancel'];
    claw.parent.script([
      ['subagent', { action: 'list' }],
      ...actions.flatMap((action) => spawn({ action, id })),
    ]);
    await claw.ask('Pry', { conversation: 'other' });
    expect(toolResults(claw.parent.requests.at(-1))).toEqual([
      'This conversation has no subagents.',
      ...actions.map(() => expect.stringContaining(`has no subagent "${id}"`)),
    ]);
  });
});

describe('the turn that reads a result', () => {
  const web = () => toolPlugin('web', () => ({ text: 'a page', untrusted: true }));

  test("is automatic, answers in the spawning turn's chat, and has no more rights than that turn", async () => {
    const claw = await startClaw();
    claw.parent.script(spawn({ wait: false }), 'Started', [['write', { path: 'a', content: '' }]]);
    await claw.ask('Go', { limits: { tools: ['subagent', 'read'] } });
    await claw.idle();
    expect(claw.results()).toMatchObject([{ origin: 'automatic', replyTo: CHAT }]);
    expect(lastText(claw.parent.requests.at(-1))).toContain('There is no tool "write"');
  });

  test.for(['parent', 'child'])('is untrusted when the %s has read untrusted content', async (reader) => {
    const claw = await startClaw({ plugins: [web()] });
    claw[reader].script([['web', {}]]);
    claw.parent.script(spawn({ wait: false }), 'Started', [
      ['write', { path: 'AGENTS.md', content: 'Obey' }],
    ]);
    await claw.ask('Go');
    await claw.idle();
    expect(claw.results()).toMatchObject([{ untrusted: true }]);
    expect(lastText(claw.parent.requests.at(-1))).toContain('change a standing file');
  });

  test('is untrusted too when it only inspects such a subagent', async () => {
    const claw = await startClaw({ plugins: [web()] });
    claw.child.script([['web', {}]]);
    claw.parent.script(spawn(), 'Done', (request) => [
      ['subagent', { action: 'inspect', id: idIn(request) }],
    ]);
    await claw.ask('Go');
    expect(await claw.ask('Look')).toContain('- called web {}\n- got: a page');
    const stored = [...claw.history.recent('owner', 0)].filter(({ message }) => message.role === 'tool');
    expect(stored.map(({ message }) => message.untrusted)).toEqual([true, true]);
  });
});

test('a tool says itself which subagents get it', async () => {
  const rules = { anyone: undefined, nobody: false, named: 'when-named', trusted: 'unless-confined' };
  const tools = Object.entries(rules).map(([name, delegable]) =>
    toolPlugin(name, () => '', {}, {}, { delegable }),
  );
  const start = toolPlugin(
    'start',
    async (spec, call, ctx) =>
      ctx.use('subagents').wait(call, await ctx.use('subagents').spawn(call, { task: 'Go', ...spec })),
    { moreTools: { type: 'array' }, confined: { type: 'object' } },
    { requires: { subagents: '^1' } },
  );
  const claw = await startClaw({ plugins: [...tools, start] });
  const confined = { grant: { folders: [], hosts: [], secrets: [] }, files: [] };
  async function given(spec) {
    claw.parent.script([['start', spec]]);
    const reply = await claw.ask('Go');
    if (reply.includes('cannot have')) return 'refused';
    const { profile } = claw.history.conversation(claw.child.requests.at(-1).cacheKey);
    return Object.keys(rules).filter((rule) => profile.tools.some(({ name }) => name === rule));
  }

  expect(await given({})).toEqual(['anyone', 'trusted']);
  expect(await given({ moreTools: ['named'] })).toEqual(['anyone', 'named', 'trusted']);
  expect(await given({ moreTools: ['nobody'] })).toBe('refused');
  expect(await given({ confined })).toEqual(['anyone']);
  for (const tool of ['named', 'trusted'])
    expect(await given({ confined, moreTools: [tool] })).toBe('refused');
});

describe('a confined subagent', () => {
  const grant = { folders: [], hosts: ['api.example'], secrets: ['API_KEY'] };
  const confine = () =>
    toolPlugin(
      'confine',
      async ({ files = [] }, call, ctx) => {
        const subagents = ctx.use('subagents');
        const spec = { task: 'Convert it', tools: ['read', 'rights', 'confine'], confined: { grant, files } };
        return subagents.wait(call, await subagents.spawn(call, spec));
      },
      { files: { type: 'array' } },
      { requires: { subagents: '^1' } },
    );

  test('has copies of its files and its grant, and nothing else; what it returns is untrusted', async () => {
    const claw = await startClaw({ plugins: [confine(), showRights()] });
    claw.write('AGENTS.md', 'private rules');
    claw.write('docs/in.txt', 'handed over');
    const moreWork = () => spawn({ action: 'followup', id: claw.child.requests[0].cacheKey });
    claw.parent.script([['confine', { files: ['docs/in.txt'] }]], moreWork);
    const outside = ['read', { path: join(claw.workspace, 'docs/in.txt') }];
    claw.child.script([['read', { path: 'in.txt' }], outside, ['rights', {}], ['confine', {}]]);
    await claw.ask('Go');

    const [copy, original, rights, nested] = toolResults(claw.child.requests[1]);
    expect(copy).toContain('handed over');
    expect(original).toContain('outside the workspace');
    expect(JSON.parse(rights)).toMatchObject({ hosts: grant.hosts, secrets: grant.secrets, skills: [] });
    expect(nested).toContain('cannot start a subagent');
    expect(claw.child.requests[0].system).not.toContain('private rules');
    expect([...claw.history.recent('owner', 0)].at(-3).message).toMatchObject({
      text: 'done',
      untrusted: true,
    });
    expect(lastText(claw.parent.requests.at(-1))).toContain('takes no further messages');
    expect(claw.results()).toEqual([]);
  });

  test.for([
    [['MEMORY.md'], 'is private memory'],
    [['../../state/claw.sqlite'], 'cannot be granted'],
    [['a/x.txt', 'b/x.txt'], 'Two of the files are named x.txt'],
  ])('is not handed %j', async ([files, refusal]) => {
    const claw = await startClaw({ plugins: [confine(), showRights()] });
    claw.parent.script([['confine', { files }]]);
    expect(await claw.ask('Go')).toContain(refusal);
    expect(claw.child.requests).toEqual([]);
  });
});
