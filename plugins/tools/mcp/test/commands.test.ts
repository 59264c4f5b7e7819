import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { startMcpHttp } from '../../../../test/fakes/mcp-http.ts';
import { homeWithModel } from '../../../../test/support/home.ts';
import { InProcessHome } from '../../../../test/support/in-process.ts';
import { callTools } from '../../../../test/support/script.ts';
import { signIn } from '../../../../test/support/sign-in.ts';
import { fakeServer } from './support.ts';

const serversOf = (home) => parse(home.read('config.yaml')).mcpServers;
const secretsOf = (home) => ({ ...parseEnv(home.read('secrets.env')) });

function addJson(home, json, ...flags) {
  writeFileSync(join(home.userHome, 'mcp.json'), typeof json === 'string' ? json : JSON.stringify(json));
  return home.try('mcp', 'add', 'mcp.json', '--skip-start', '--yes', ...flags);
}

describe('claw mcp add', () => {
  test('warns of full rights and runs nothing until that is accepted, then lists and removes', async () => {
    const [home, server] = [new InProcessHome(), fakeServer()];
    const line = [
      'My Files',
      '--env',
      'API_KEY=hunter2hunter2',
      '--',
      server.settings.command,
      ...server.settings.args,
    ];
    const refused = await home.try('mcp', 'add', ...line);
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('with your full rights') });
    expect(refused.stderr).not.toContain('hunter2');
    expect(server.starts()).toEqual([]);

    expect(await home.run('mcp', 'add', '--yes', ...line)).toBe('Added my-files, with 5 tools.');
    expect(await home.run('mcp', 'list')).toMatch(/^my-files +5 +\S+node/m);
    expect((await home.json('mcp', 'list', 'my-files'))[0]).toEqual({
      name: 'mcp__my-files__echo',
      description: 'Say it back',
    });
    expect(secretsOf(home)).toEqual({ CLAW_MCP_MY_FILES__API_KEY: 'hunter2hunter2' });

    await home.run('mcp', 'remove', 'my-files');
    expect([await home.json('mcp', 'list'), secretsOf(home), server.starts().length]).toEqual([[], {}, 1]);
    expect((await home.try('mcp', 'remove', 'my-files')).stderr).toContain(
      'There is no MCP server "my-files"',
    );
  });

  test('leaves out a server that does not start, and adds the others', async () => {
    const home = new InProcessHome();
    const mcpServers = {
      bad: fakeServer('broken').settings,
      keyless: { command: 'x', env: { TOKEN: '<YOUR_TOKEN>' } },
    };
    const { code, stdout, stderr } = await home.try('mcp', 'add', JSON.stringify({ mcpServers }), '--yes');
    expect([code, Object.keys(serversOf(home))]).toEqual([1, ['keyless']]);
    expect(stderr).toContain('Set DATABASE first.\nbad was not added.');
    expect(stdout).toContain('claw secret set CLAW_MCP_KEYLESS__TOKEN');
  });

  const entry = '"notes": {"command": "npx", "args": ["-y", "notes"]}';
  test.for([
    [
      'a BOM, CRLF, comments and a trailing comma',
      `\uFEFF{\r\n// mine\r\n"mcpServers": {${entry},},\r\n"theme": 1}\r\n`,
    ],
    ["VS Code's settings", `{"mcp": {"inputs": [], "servers": {${entry}}}}`],
    ['a fenced fragment', `\`\`\`json\n${entry},\n\`\`\`\n`],
    [
      'other letter case, and empty keys',
      '{"MCP_Servers": {"Notes": {"Command": "npx -y notes", "env": {}, "cwd": null}}}',
    ],
    [
      'a Windows wrapper',
      '{"notes": {"type": "stdio", "command": "cmd", "args": ["/c", "npx", "-y", "notes"]}}',
    ],
  ])('reads %s', async ([, json]) => {
    const home = new InProcessHome();
    expect((await addJson(home, json)).code).toBe(0);
    expect(serversOf(home)).toEqual({ notes: { command: 'npx', args: ['-y', 'notes'] } });
  });

  test('takes JSON that a web page has indented with no-break spaces', async () => {
    const home = new InProcessHome();
    expect((await addJson(home, '{\n\u00A0\u00A0"notes":\u00A0{"command": "npx"}\n}')).code).toBe(0);
    expect(serversOf(home)).toEqual({ notes: { command: 'npx' } });
  });

  test('names what is wrong with a file, without quoting it', async () => {
    const home = new InProcessHome();
    const problem = async (json, ...flags) => (await addJson(home, json, ...flags)).stderr;
    expect(await problem('{\n"a": {"command": secret-value}}')).toBe(
      'claw: That cannot be added: it is not JSON: on line 2, column 18, invalid symbol.\n',
    );
    const pastedTwice = '{"mcpServers": {"a": {"command": "x"}},\n"mcpServers": {"b": {"command": "y"}}}';
    expect(await problem(pastedTwice)).toContain('a second "mcpServers" on line 2');
    expect(await problem({ theme: {} })).toContain('There is no server in that JSON');
    expect(await problem({ a: { command: 'x', url: 'y' } })).toContain('either a command or a url');
    expect(await problem({ a: { command: 'x', env: ['A=1'] } })).toContain(
      'In the server a, env must be object',
    );
    expect(await problem({ a_b: { command: 'x' }, 'A b': { command: 'y' } })).toContain('would be named a-b');
    expect(await problem({ a: { command: 'x' } }, '--only', 'b')).toContain('There are: a.');
    expect(serversOf(home)).toBeUndefined();
  });

  test('moves secrets out of the environment, arguments, headers and URLs, and leaves the rest', async () => {
    const home = new InProcessHome();
    writeFileSync(join(home.userHome, 'server.js'), '');
    const plain = [
      'server.js',
      '--port',
      '8080',
      '@scope/key-value-server@1.2',
      '--token-file',
      '/etc/token',
    ];
    const { stdout, stderr } = await addJson(home, {
      db: {
        command: 'node',
        args: [
          ...plain,
          'postgres://ann:SECRET1@db/main',
          '--api-key',
          'SECRET2',
          '--header',
          'Authorization: Bearer SECRET3',
          '--token=SECRET4',
        ],
        env: {
          MODE: 'production',
          AUTH_TYPE: 'password',
          apiKey: 'SECRET5',
          OPTIONS: '{"apiKey": "SECRET0", "run": "this"}',
          X: 'ghp_SECRET6aaaaaaaaaaaaaaaaaaaa',
          A: '${env:MINE}',
          DIR: '${userHome}/db',
        },
      },
      far: {
        serverUrl: 'https://far.test/s/SECRET7aaaaaaaaaaaaaaaaaaaa/mcp?profile=work&api_key=SECRET8',
        headers: { 'X-Team': 'SECRET9', Accept: 'text/plain', 'X-Stage': 'production' },
        disabled: true,
        autoApprove: ['all'],
      },
    });
    expect(home.read('config.yaml') + stdout + stderr).not.toMatch(/SECRET\d/);
    expect(
      Object.values(secretsOf(home))
        .map((value) => /SECRET(\d)/.exec(value)[1])
        .toSorted()
        .join(''),
    ).toBe('0123456789');
    const { db, far } = serversOf(home);
    expect(db).toMatchObject({
      cwd: home.userHome,
      env: { MODE: 'production', A: '${MINE}', DIR: '${HOME}/db' },
    });
    expect(db.args.slice(0, 7)).toEqual([...plain, 'postgres://ann:${CLAW_MCP_DB__PASSWORD}@db/main']);
    expect(db.args[10]).toBe('Authorization: Bearer ${CLAW_MCP_DB__AUTHORIZATION}');
    expect(far).toMatchObject({
      enabled: false,
      url: expect.stringContaining('/mcp?profile=work&api_key=${'),
    });
    expect(stderr).toContain('with OPTIONS={"apiKey": "${CLAW_MCP_DB__OPTIONS}", "run": "this"}');
    expect(stderr).toContain('ignored: autoApprove');
  });
});

describe('claw mcp login', () => {
  test('signs in with OAuth, renews a refused token once for all calls, and says when to sign in again', async () => {
    const server = await startMcpHttp({ oauth: true });
    const { home, model } = await homeWithModel({}, undefined, InProcessHome);
    expect(await home.run('mcp', 'add', 'far', server.url, '--yes')).toContain('Run: claw mcp login far');
    expect(await signIn(home, ['mcp', 'login', 'far'])).toMatchObject({
      code: 0,
      output: expect.stringContaining('far has 2 tools'),
    });

    const greet = ['mcp__far__greet', {}];
    model.script([greet], () => (server.grant.accessTokens.clear(), [greet, greet, greet]), 'Done.');
    await home.run('ask', 'Go.');
    expect(server.calls).toHaveLength(4);
    server.grant.accessTokens.clear();
    expect(await callTools(home, model, greet)).toEqual(['Hello from afar.']);
    expect(home.read('config.yaml') + JSON.stringify(model.requests)).not.toMatch(/(access|refresh)-/);

    const other = await startMcpHttp({ oauth: true });
    home.configure({ mcpServers: { far: { url: other.url } } });
    expect((await home.try('mcp', 'refresh')).stderr).toContain('claw mcp login far');
    expect(other.requests.filter(({ headers }) => headers.has('authorization'))).toEqual([]);

    home.configure({ mcpServers: { far: { url: server.url } } });
    for (const tokens of [server.grant.accessTokens, server.grant.refreshTokens]) tokens.clear();
    expect((await callTools(home, model, greet))[0]).toContain('Run: claw mcp login far');
    await home.run('mcp', 'remove', 'far');
    expect(secretsOf(home)).toEqual({});
  });
});
