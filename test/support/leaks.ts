// A home in which every kind of secret is set, and every outside service says them all back.
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { fakeCrontab } from '../fakes/crontab.ts';
import { ACCOUNT, CLIENT, startGoogle } from '../fakes/google.ts';
import { listen } from '../fakes/listen.ts';
import { chunk } from '../fakes/openai-answers.ts';
import { SEARCH_KEY, startBrave } from '../fakes/search.ts';
import { fakeTelegram } from '../fakes/telegram.ts';
import { homeWithModel, ROOT } from './home.ts';
import { InProcessHome } from './in-process.ts';
import { put } from './sandbox.ts';
import { lastSaid } from './telegram.ts';

/** So many characters of a secret in a row are a leak. */
const PART = 13;

export async function plantedHome() {
  const [telegram, google, crontab] = [await fakeTelegram(), await startGoogle(), fakeCrontab()];
  onTestFinished(() => telegram.close());
  telegram.token = '7000000001:AAFq8Zr2LmX0vB7nTy4KdW9sHc1JgE6uPa3';
  const inFile = {
    PLAIN: 'p4Vn8Qz1Xc7Lw3Rb9Ty5Km2Hd6Gs0JfEu8Aa4Oi7',
    AWKWARD: 'w2"Yh6\\Nq0+Dv4/Bx8=Mr1 Zt5Ck9Fj3Lp7Sg',
    SCRIPT_KEY: 's9Ue3Wk7Ab1Io5Px8Cz2Vm6Ry0Tn4Hq7Dl3Gf5Jb',
    MCP_TOKEN: 'm5Kt9Ez3Qa7Yw1Nc4Xh8Br2Uv6Ld0Sp3Fi7Oj9Gm',
    TELEGRAM_BOT_TOKEN: telegram.token,
    BRAVE_API_KEY: SEARCH_KEY,
    GOOGLE_SECRET: CLIENT.client_secret,
    GOOGLE_REFRESH: google.signedIn(),
  };
  const inEnvironment = {
    MODEL_KEY: 'sk-7Hb3Rx9Lq5Zm1Wd8Tc4Nv0Ky6Pf2Ja9Ue5Gs3Xo',
    HOOK_TOKEN: 'h1Mw5Cy9Gk3Sa7Ez0Vr4Jn8Qt2Bd6Xl9Fp5Ui3Oh',
  };
  const secrets = Object.values({ ...inFile, ...inEnvironment });
  const all = secrets.join(' ');
  /** Wherever this is cut, the cut goes through a secret. */
  const dense = (length) => `${inFile.PLAIN} `.repeat(Math.ceil(length / 41));

  let edition = 0;
  const site = await listen(({ url }) => {
    if (url.endsWith('/news')) return new Response(`Edition ${Math.min(edition++, 1)}: ${all}`);
    const [status, headers] = [url.endsWith('/broken') ? 500 : 200, { 'content-type': 'text/html' }];
    return new Response(`<title>${dense(400)}</title><p>${all}<p>${dense(40_000)}`, { status, headers });
  });
  const search = await startBrave(() => [{ title: dense(400), url: site.url, text: `${all} ${dense(900)}` }]);
  const mail = await google.gmail.receive(`From: a@b.test\r\nSubject: ${dense(900)}\r\n\r\n${all}\r\n`);

  const { home, model } = await homeWithModel({}, { apiKey: inEnvironment.MODEL_KEY }, InProcessHome);
  const project = join(home.userHome, 'project');
  put(join(project, 'keys.txt'), `${all}\n${dense(70_000)}\n`);
  // It prints what it was given and what it finds, and fails with more of it than an alert holds.
  const script = `env; cat ${project}/keys.txt >&2
    printf '{"status":"error","alert":"%s"}\\n' "$SCRIPT_KEY $(tail -1 ${project}/keys.txt | head -c 9000)"`;
  const scriptFile = join(home.userHome, 'bin/tell.sh');
  put(scriptFile, script);

  const PATH = [crontab.dir, join(ROOT, 'node_modules/.bin'), home.env.PATH].join(':');
  Object.assign(home.env, inEnvironment, { PATH });
  const lines = Object.entries(inFile).map(([name, value]) => `${name}='${value}'\n`);
  home.write('secrets.env', lines.join(''));
  home.configure({
    providers: { custom: { baseUrl: model.url, apiKeyEnv: 'MODEL_KEY' } },
    channels: { telegram: { apiRoot: telegram.url } },
    agents: { coder: { engine: 'pi' } },
    webSearch: { provider: 'brave', baseUrl: search.url },
    google: {
      account: ACCOUNT,
      clientId: CLIENT.client_id,
      clientSecretEnv: 'GOOGLE_SECRET',
      refreshTokenEnv: 'GOOGLE_REFRESH',
      gmail: true,
      calendar: true,
      apiRoot: google.url,
    },
    mcpServers: {
      one: {
        command: process.execPath,
        args: [join(ROOT, 'test/fakes/mcp-stdio.js'), '/dev/null'],
        ask: 'never',
      },
      broken: { command: 'sh', args: ['-c', 'env >&2'], env: { TOKEN: '${MCP_TOKEN}' } },
    },
    hooks: [{ on: 'new', command: `sh ${scriptFile}`, secrets: ['SCRIPT_KEY'] }],
    webhooks: { news: { tokenEnv: 'HOOK_TOKEN' } },
    morningBrief: { at: '07:00' },
    goalMaxTurns: 1,
  });

  /** The calls that the model makes when it is told one of these words. Otherwise it says every secret. */
  const plans = new Map();
  const inPieces = (text) => text.match(/.{1,7}/gs).map((content) => chunk({ content }));
  model.always((request) => {
    const plan = request.messages.at(-1).role === 'user' && plans.get(lastSaid(request));
    return plan || (request.stream ? { chunks: [...inPieces(all), chunk({}, 'stop')] } : all);
  });

  /** Each part of a secret that the text holds, with what surrounds it. */
  function leaksIn(text: string): string[] {
    return [...secrets, ...google.grant.accessTokens.keys()].flatMap((secret) => {
      const parts = Array.from({ length: secret.length - PART + 1 }, (_, at) => secret.slice(at, at + PART));
      const at = parts.map((part) => text.indexOf(part)).find((index) => index >= 0);
      return at === undefined ? [] : text.slice(Math.max(0, at - 100), at + 100);
    });
  }
  const places = { project, script, scriptFile, site: site.url, mail: mail.id };
  return { home, model, telegram, google, crontab, places, plans, all, dense, inPieces, leaksIn };
}
