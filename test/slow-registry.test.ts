import { expect, test } from 'vitest';
import { listen } from './fakes/listen.ts';
import { Home } from './support/home.ts';

test('an install or a publish that waits for a registry says so, and not on stdout', async () => {
  const { url } = await listen(() => new Promise(() => undefined));
  const home = new Home();
  await home.run('skill', 'new', 'tides');
  const install = home.start(['skill', 'install', 'waves', '--registry', url]);
  const publish = home.start(['skill', 'publish', 'tides', '--registry', url, '--dry-run']);
  await expect.poll(() => install.stderr).toBe('Fetching and checking it…\n');
  await expect.poll(() => publish.stderr).toContain(`Asking ${url}…`);
  expect(install.stdout).toBe('');
});
