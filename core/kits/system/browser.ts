import { once } from 'node:events';

/** Opens a page in the user's browser. Resolves to false where there is no screen, or nothing to open it with. */
export async function openBrowser(url: string): Promise<boolean> {
  const { env, platform } = process;
  const hasScreen = platform === 'darwin' ? !env.SSH_CONNECTION : env.DISPLAY || env.WAYLAND_DISPLAY;
  if (!hasScreen) return false;
  const { spawn } = process.getBuiltinModule('node:child_process');
  const opener = spawn(platform === 'darwin' ? 'open' : 'xdg-open', [url], {
    detached: true,
    stdio: 'ignore',
  });
  opener.unref();
  return once(opener, 'spawn').then(
    () => true,
    () => false,
  );
}
