import { join } from 'node:path';
import type { Context, Host, TerminalContext } from '@claw/core';
import { expandHome, forAgent } from '@claw/core/lib';
import { SetupError } from '@claw/core/lib/system';
import which from 'which';
import type manifest from './manifest.ts';
import type { BrowserLaunch, BrowserProfile } from './protocol.ts';

export type Ctx = Context<typeof manifest>;
export type TerminalCtx = TerminalContext<typeof manifest>;
/** What both entry points have. */
export type SharedCtx = Pick<Ctx, 'config' | 'secrets' | 'dataDir'> & { use(name: 'host'): Host };
type Settings = Ctx['config']['browser'];

const PROGRAMS = [
  'google-chrome-stable',
  'google-chrome',
  'chromium',
  'chromium-browser',
  'microsoft-edge',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  '/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge',
];

export function getBrowserSettings({ config }: SharedCtx, agent: string): Settings {
  return { ...config.browser, ...forAgent(config, agent).browser };
}

/** How to start an agent's browser, whichever profile it gets. */
export function getLaunchSettings(
  ctx: SharedCtx,
  agent: string,
): Pick<BrowserLaunch, 'program' | 'upstream'> {
  const settings = getBrowserSettings(ctx, agent);
  return { program: findBrowserProgram(settings), upstream: getUpstreamProxy(ctx, settings) };
}

/** The folders of an agent's signed-in browser. */
export function getProfileFolders(
  ctx: SharedCtx,
  agent: string,
): { profile: BrowserProfile; scratch: string } {
  const cache = ctx.dataDir('cache');
  const profile = { dir: join(ctx.dataDir('secret'), agent), lock: join(cache, 'locks', agent) };
  return { profile, scratch: join(cache, 'signed-in', agent) };
}

function findBrowserProgram({ path }: Settings): string {
  for (const name of path ? [expandHome(path)] : PROGRAMS) {
    const found = which.sync(name, { nothrow: true });
    if (found) return found;
  }
  const naming = 'claw config set browser.path PROGRAM';
  if (path) throw new SetupError(`browser.path is ${path}, which is not a program.`, `Run \`${naming}\`.`);
  throw new SetupError(
    'The browser needs Chrome or Chromium, and neither was found.',
    `Install one (on Debian: \`sudo apt install chromium\`), or run \`${naming}\`.`,
  );
}

function getUpstreamProxy(ctx: SharedCtx, { proxy, proxyEnv }: Settings): string | undefined {
  const url = proxyEnv ? (ctx.secrets.get(proxyEnv) ?? '') : proxy;
  if (url === undefined || /^(https?|socks5h?):$/.test(URL.parse(url)?.protocol ?? '')) return url;
  const [place, command] = proxyEnv
    ? [`The secret ${proxyEnv}`, `claw secret set ${proxyEnv}`]
    : ['browser.proxy', 'claw config set browser.proxy URL'];
  throw new SetupError(`${place} does not hold an http, https or socks5 URL.`, `Run \`${command}\`.`);
}
