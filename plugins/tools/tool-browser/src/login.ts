import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { CliRun } from '@claw/core';
import { expandHome, knownAgent, messageOf, plural, readText } from '@claw/core/lib';
import { admit } from '@claw/core/lib/network';
import { type DriverProcess, startDriver } from './driver-process.ts';
import { parseCookies } from './cookies.ts';
import { parseWebAddress } from './prepare.ts';
import type { Cookie, Supervisor } from './protocol.ts';
import { type TerminalCtx, getLaunchSettings, getProfileFolders } from './settings.ts';

type Run = CliRun<{ agent: string; cookies?: string }>;

/** @limit The size of a file for `claw browser login --cookies`. */
const MAX_COOKIE_BYTES = 10 * 2 ** 20;
/** The owner drives, and may go wherever their own browser could. */
const UNSUPERVISED: Supervisor = {
  reach: (destination) => admit(destination, { hosts: [], onMissing: () => undefined }),
  enter: async () => undefined,
  useSignIn: async () => undefined,
  mayEmbed: async () => true,
  submit: async () => undefined,
};

export async function login(ctx: TerminalCtx, run: Run): Promise<number | void> {
  const url = run.args[0] === undefined ? undefined : parseWebAddress(run.args[0]);
  const { cookies } = run.options;
  if (cookies !== undefined) return importCookies(ctx, run, resolve(run.cwd, expandHome(cookies)), url);

  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) {
    throw new Error(
      'There is no display to show a browser on. Sign in on another computer, export the cookies there, and run `claw browser login --cookies FILE`.',
    );
  }
  await withProfile(ctx, run, true, async (driver) => {
    run.warn('Sign in to the sites that the agent should use, then close the window.');
    await driver.handOver(url?.href);
  });
  run.print(`Saved in ${run.options.agent}'s browser.`);
}

/** With a URL, only that site's cookies are taken, since an export often holds those of a whole browser. */
async function importCookies(ctx: TerminalCtx, run: Run, file: string, site?: URL): Promise<number> {
  const ofSite = readCookies(file).filter((cookie) => !site || belongsTo(site.hostname, cookie));
  if (ofSite.length === 0) throw new Error(`${file} holds no cookies of ${site!.hostname}.`);
  const live = ofSite.filter(({ expires }) => expires === -1 || expires * 1000 > Date.now());
  if (live.length === 0)
    throw new Error(`The cookies in ${file} have expired. Sign in and export them again.`);

  run.warn('Importing…');
  const refused = await withProfile(ctx, run, false, (driver) => driver.addCookies(live));
  for (const { name, domain } of refused) run.warn(`The browser refused the cookie ${name} of ${domain}.`);
  if (refused.length === live.length) return 1;

  const sites = [...new Set(live.map(({ domain }) => domain.replace(/^\./, '')))];
  const where = sites.length > 5 ? plural(sites.length, 'site') : sites.join(', ');
  run.print(`Imported ${plural(live.length - refused.length, 'cookie')} of ${where}.`);
  run.print(`Delete ${file} now: it is as good as your passwords.`);
  return 0;
}

function readCookies(file: string): Cookie[] {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats || stats.isDirectory()) throw new Error('There is no such file.');
    if (stats.size > MAX_COOKIE_BYTES) throw new Error('It is over the limit of 10 MiB.');
    return parseCookies(readText(file)!);
  } catch (error) {
    throw new Error(`${file} cannot be imported. ${messageOf(error)}`, { cause: error });
  }
}

function belongsTo(host: string, { domain }: Cookie): boolean {
  const [site, scope] = [`.${host.replace(/^www\./, '')}`, domain.toLowerCase().replace(/^\.?/, '.')];
  return site.endsWith(scope) || scope.endsWith(site);
}

async function withProfile<Result>(
  ctx: TerminalCtx,
  run: Run,
  visible: boolean,
  work: (driver: DriverProcess['driver']) => Promise<Result>,
): Promise<Result> {
  const agent = knownAgent(ctx.use('host'), run.options.agent);
  const launch = { ...getLaunchSettings(ctx, agent), ...getProfileFolders(ctx, agent), visible };
  await run.call('browser.release', { agent });
  const child = startDriver(ctx.packageDir, UNSUPERVISED);
  try {
    await child.driver.launch(launch);
    return await work(child.driver);
  } finally {
    await child.close();
  }
}
