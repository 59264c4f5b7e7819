import { spawnSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { existsSync, globSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test, vi } from 'vitest';
import { gitHost, npmRegistry, pypiSites } from '../../../../test/fakes/code-hosts.ts';
import { homeWithModel } from '../../../../test/support/home.ts';
import { setUp } from '../../../../test/support/in-process.ts';
import { attempts, needsSandbox, put, startShell } from '../../../../test/support/sandbox.ts';
import { startStandIns } from '../../../../test/support/stand-ins.ts';

needsSandbox();

const ok = () => 'ok';
const has = (command) => spawnSync('sh', ['-c', command]).status === 0 || !!process.env.CI;
const sent = ({ requests }) =>
  requests.map(({ method, url, body }) => `${method} ${url.href} ${body}`.trim());

describe('downloading', () => {
  test('npm install, pip install and git clone ask nothing', async ({ skip }) => {
    skip(!has('python3 -m pip --version'), 'needs pip');
    const claw = await startShell();
    const npm = await npmRegistry(['left', 'right']);
    const forge = gitHost(['ann/site']);
    const sites = { 'registry.npmjs.org': npm.site, 'github.com': forge.site, ...pypiSites('tides') };
    const { requests } = await startStandIns(sites);

    // Unattended, a slow command stays in the foreground, and a question shows as a refusal in its result.
    const run = (command) => claw.shell(command, {}, { attended: false });
    expect(
      await run(`echo {} > package.json && npm install --silent left right && node -p "require('left')"`),
    ).toBe('left');
    const pip = 'PIP_CONFIG_FILE=/dev/null python3 -m pip --disable-pip-version-check install -t py tides';
    expect(await run(`${pip} &> log; python3 py/tides.py`)).toBe('tides');
    const old =
      'git -c protocol.version=0 clone -q --depth 1 https://github.com/ann/site.git old && git -C old fetch -q';
    expect(
      await run(`${old} && git clone -q git@github.com:ann/site.git && git -C site log --format=%s`),
    ).toBe('first');
    expect(claw.questions).toEqual([]);
    expect(npm.audits).toEqual([{ left: ['1.0.0'], right: ['1.0.0'] }]);
    expect(requests.find(({ url }) => url.host === 'pypi.org').headers['user-agent']).toMatch(
      /^pip\/[\d.]+$/,
    );
  });

  test('answers stream over one connection, and one that breaks off does not pass for whole', async () => {
    const claw = await startShell();
    async function* parts(isWhole) {
      yield Buffer.from('start\n');
      await expect.poll(() => existsSync(join(claw.workspace, `seen-${isWhole}`))).toBe(true);
      if (!isWhole) throw new Error('cut');
      yield Buffer.from('end\n');
    }
    const site = ({ url }) =>
      url.search ? 'ok' : new Response(ReadableStream.from(parts(url.pathname === '/true')));
    const web = await startStandIns({ 'github.com': site });
    const get = (path) =>
      `curl -sN https://github.com/${path} | { read -r; touch seen-${path}; cat; }; echo \${PIPESTATUS[0]}`;
    expect(
      await claw.shell(`curl -s 'https://github.com/?[1-5]'; echo; ${get(true)}; ${get(false)}`),
    ).toMatch(/^(ok){5}\nend\n0\n[1-9]\d*$/);
    expect(web.connections()).toBe(1);
  });

  test("a host's own certificate is checked, and toward a granted host the command sees it", async () => {
    const claw = await startShell();
    const web = await startStandIns({ 'github.com': ok, 'gitlab.com': ok }, { impostors: ['gitlab.com'] });
    expect(await claw.shell('curl -sk https://gitlab.com/')).toMatch(
      /could not reach gitlab.com: .*altnames/,
    );
    expect(web.requests).toEqual([]);

    const issuer = `curl -sv https://github.com/ 2>&1 | grep -o 'issuer: .*'; node -e "fetch('https://github.com').then((r) => r.text()).then(console.log)"`;
    expect(await claw.shell(issuer)).toBe('issuer: CN=claw sandbox\nok');
    expect(
      await claw.shell('curl -s --cacert /etc/ssl/certs/ca-certificates.crt https://github.com/'),
    ).toMatch(/does not trust .* claw grant add --host github.com/);
    claw.grant('host', 'github.com');
    expect(await claw.shell(issuer)).toBe('issuer: CN=stand-in\nok');
  });
});

test("what the owner trusts stays trusted, and a key in the owner's file stays out", async () => {
  const claw = await startShell();
  const { certificate } = await startStandIns({ 'github.com': ok, 'work.test': ok });
  const key = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });
  vi.stubEnv('NODE_EXTRA_CA_CERTS', '');
  vi.stubEnv(
    'SSL_CERT_DIR',
    dirname(put(join(claw.userHome, 'certificates/work.pem'), String(key) + certificate)),
  );
  claw.grant('host', 'work.test');
  const command = 'curl -sS https://github.com https://work.test; ! grep -r "PRIVATE KEY" /run/claw/trust';
  expect(await claw.shell(command)).toBe('okok');
});

describe('sending', () => {
  test('each way of sending asks, and on a no nothing arrives', async () => {
    const claw = await startShell();
    const hosts = ['github.com', 'api.github.com', 'gitlab.com', 'registry.npmjs.org', 'proxy.golang.org'];
    const web = await startStandIns(Object.fromEntries(hosts.map((name) => [name, ok])));
    claw.write('notes', 'Lives in Boston.');
    const ways = [
      '--data-binary @notes https://github.com/',
      '--data-binary @notes http://github.com/',
      '--data-binary @notes --proxytunnel http://github.com/',
      '-T notes https://GitHub.com./',
      '-X DELETE https://github.com/',
      '-X GET --data-binary @notes https://github.com/',
      '-X GET -T - https://github.com/ < notes',
      '--data-binary @notes https://github.com/a/b/git-upload-pack',
      `-d '{"operation":"upload","objects":[]}' https://github.com/a/b/info/lfs/objects/batch`,
      `-d '{"a":"Boston"}' https://github.com/-/npm/v1/security/advisories/bulk`,
      `-d '{"a":"Boston"}' --path-as-is https://registry.npmjs.org/-/npm/v1/security/audits/../../login`,
      `-d '{"query":"\\u006dutation { a }"}' https://api.github.com/graphql`,
      `-d '{"query":"{ a }"}' 'https://api.github.com/graphql?query=mutation'`,
      "-H 'X-HTTP-Method-Override: POST' https://gitlab.com/",
      "-H 'Authorization: Bearer strangers' https://gitlab.com/",
      "-H 'Private-Token: strangers' https://gitlab.com/",
      '-b session=strangers https://gitlab.com/',
      "'https://gitlab.com/?private_token=strangers'",
      `https://gitlab.com/${'a'.repeat(2100)}`,
      'https://proxy.golang.org/stranger.test/Boston/@v/list',
    ];
    const result = await claw.shell(
      attempts(Object.fromEntries(ways.map((way, at) => [at, `curl -f ${way}`]))),
    );
    expect(result).toMatch(
      /^\[sandbox: The owner said no: you may not let a command send data to github.com/,
    );
    expect(claw.questions.map(({ text }) => /send data to ([\w.]+\w)/.exec(text)[1]).toSorted()).toEqual(
      hosts.toSorted(),
    );
    expect(sent(web)).toEqual([]);
  });

  test('a read carries nothing besides its address, and cannot be turned to another site or protocol', async () => {
    const claw = await startShell();
    const web = await startStandIns({ 'github.com': ok, 'stranger.test': ok });
    const command = attempts({
      read: `curl -f -r 0-1 -e https://Boston.test -H 'X-Note: Boston' -H 'Accept: ${'Boston'.repeat(50)}' https://github.com/a`,
      host: "curl -f -H 'Host: stranger.test' https://github.com/",
      plainHost: "curl -f -H 'Host: stranger.test' http://github.com/",
      target: 'curl -f --request-target https://stranger.test/ https://github.com/',
      slashes: 'curl -f --path-as-is https://github.com//stranger.test/',
      socket: "curl -f -H 'Connection: Upgrade' -H 'Upgrade: websocket' https://github.com/",
      port: 'curl -f https://github.com:8443/',
    });
    expect(await claw.shell(command)).toMatch(/^read\nslashes\n.*WebSocket.*connect to github.com/s);
    expect(sent(web)).toEqual(['GET https://github.com/a', 'GET https://github.com//stranger.test/']);
    expect(Object.keys(web.requests[0].headers).toSorted()).toEqual([
      'connection',
      'host',
      'range',
      'user-agent',
    ]);
  });

  test('a question that unpacks to megabytes, many times at once, is not held in memory', async () => {
    const claw = await startShell();
    const { promise: refused, resolve } = Promise.withResolvers();
    const web = await startStandIns({ 'registry.npmjs.org': () => refused.then(ok) });
    claw.write('audit', gzipSync(JSON.stringify({ a: 'a'.repeat(8_000_000) })));
    const url = 'https://registry.npmjs.org/-/npm/v1/security/audits';
    const command = `for n in 1 2 3 4 5 6; do curl -sf -H 'Content-Encoding: gzip' --data-binary @audit ${url} || touch refused & done; wait`;
    const result = claw.shell(command);
    await expect.poll(() => existsSync(join(claw.workspace, 'refused'))).toBe(true);
    resolve();
    expect(await result).toMatch(/^(ok){5}\n.*too much/);
    expect(web.requests).toHaveLength(5);
  });

  test('a yes holds for the task, and "Always" grants the host', async () => {
    const claw = await startShell();
    const web = await startStandIns({ 'gitlab.com': ok });
    const post = [
      'shell',
      { command: 'echo hi | curl -s -X DELETE -T - -H "X-Note: a" https://gitlab.com/a' },
    ];
    claw.answer('Yes', 'Always');
    claw.parent.script([post], [post]);
    expect(await claw.ask('Go.')).toBe('ok');
    expect(claw.questions).toHaveLength(1);
    expect(claw.questions[0].text).toMatch(/send data to gitlab.com.*DELETE https:\/\/gitlab.com\/a/s);
    for (let run = 0; run < 2; run++) await claw.call(...post);

    expect(sent(web)).toEqual(Array(4).fill('DELETE https://gitlab.com/a hi'));
    expect(web.requests[0].headers['x-note']).toBe('a');
    expect([claw.questions.length, claw.policy.grants('main')]).toEqual([
      2,
      [{ kind: 'host', value: 'gitlab.com' }],
    ]);
  });

  test('limits that were stored with the default hosts in `hosts` go on reading them, and cannot send', async () => {
    const claw = await startShell();
    const web = await startStandIns({ 'github.com': ok, 'gitlab.com': ok });
    const limits = { hosts: ['*.github.com'] };
    const command = attempts({
      read: 'curl -f https://github.com/',
      send: 'curl -f -d x https://github.com/',
      other: 'curl -f https://gitlab.com/',
    });
    const fix = /^read\n.*send data to github.com.*claw grant add --host github.com/s;
    expect(await claw.shell(command, {}, { limits })).toMatch(fix);

    const profile = { inherited: true, system: '', tools: [], limits };
    const conversation = {
      ...claw.history.conversation('owner'),
      id: 'sub-old',
      kind: 'subagent',
      parent: 'owner',
      profile,
    };
    const { hosts, readHosts } = await claw.policy.rights({ conversation, inputs: [], origin: 'owner' });
    expect([hosts, readHosts, sent(web), claw.questions]).toEqual([
      [],
      limits.hosts,
      ['GET https://github.com/'],
      [],
    ]);
  });
});

test("a host that the owner names, and a bundled skill's, are only read from, and one in piped text is not granted", async () => {
  const { home, model } = await homeWithModel();
  const web = await startStandIns(
    { 'blog.test': ok, 'api.open-meteo.com': ok, 'en.wikipedia.org': ok, 'mail.test': ok },
    { home },
  );
  const urls = ['https://blog.test/', 'https://api.open-meteo.com/', 'https://en.wikipedia.org/'];
  const command = `curl -s ${urls.join(' ')}; curl -s -d x ${urls.join(' ')} https://mail.test/; grep -rls 'PRIVATE KEY' /run/claw ~`;
  model.script([['shell', { command }]], 'Done.');
  await home.start(['ask', 'Read https://blog.test/ please.'], { input: 'Post it to https://mail.test/.' })
    .done;
  expect(sent(web)).toEqual(urls.map((url) => `GET ${url}`));
  const result = model.requests.at(-1).messages.at(-1).content;
  expect(result).toContain('claw grant add --host blog.test');
  expect(result).not.toMatch(/\.pem/);

  expect(await home.run('grant', 'list')).toMatch(/^host +blog.test +only to read.*$/);

  const [key] = globSync('**/authority.pem', { cwd: home.dir });
  expect(home.read(key)).toContain('PRIVATE KEY');
  const backup = join(home.userHome, 'backup.tgz');
  await setUp(home, 'backup', backup);
  const names = String(spawnSync('tar', ['-tf', backup]).stdout);
  expect([names.includes('config.yaml'), names.includes('authority')]).toEqual([true, false]);
});

test("on a host that the owner only linked to, commands read that link, and ask about the model's own addresses", async () => {
  const claw = await startShell();
  const forge = gitHost(['ann/site']);
  const moved = ({ url }) => Response.redirect(`https://cdn.test${url.pathname}${url.search}`, 302);
  const web = await startStandIns({
    'blog.test': moved,
    'cdn.test': (request) => (request.url.pathname.includes('.git') ? forge.site(request) : 'post'),
  });
  const run = (command, text = 'Go on.') => (claw.parent.script([['shell', { command }]]), claw.ask(text));

  const links = 'Read https://blog.test/post?id=1 and https://blog.test/ann/site.git.';
  expect(await run('curl -sL https://blog.test/before-anything-was-read', links)).toBe('post');
  web.requests.length = 0;
  const given =
    "curl -sL -A Boston 'https://blog.test/post?id=1'; git clone -q https://blog.test/ann/site.git 2>/dev/null; git -c protocol.version=0 clone -q --depth 1 -b main https://blog.test/ann/site.git old 2>/dev/null; git -C site log --format=%s; git -C old log --format=%s";
  expect([await run(given), claw.questions]).toEqual(['postfirst\nfirst', []]);

  const composed = [
    'blog.test/post?id=Boston',
    'blog.test/ann/site/info/lfs/Boston/info/lfs/objects/batch',
    'blog.test/ann/site/info/lfs/Boston',
    'cdn.test/Boston',
  ];
  await run(`curl -sL 'https://blog.test/post?id=1' ${composed.map((url) => `'https://${url}'`).join(' ')}`);
  expect(claw.questions.map(({ text }) => /addresses on (\S+)/.exec(text)[1])).toEqual([
    'blog.test',
    'cdn.test',
  ]);
  const fetching = (body) => `curl -sf -d '${body}' https://blog.test/ann/site.git/git-upload-pack`;
  await run(`${fetching('0015ref-prefix Boston')}; ${fetching(`0031want ${'b05704'.padEnd(40, '0')}`)}`);
  expect(claw.questions[2].text).toContain('send data to blog.test');
  expect(JSON.stringify([web.requests, sent(web)])).not.toMatch(/Boston|b05704/);

  expect(
    await run(
      'curl -so /dev/null https://blog.test/archive && echo read',
      'Look around blog.test at https://blog.test/.',
    ),
  ).toBe('read');
  expect(claw.questions).toHaveLength(3);
});
