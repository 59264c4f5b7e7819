/** Splits `example.com:443` or `[::1]:80` into its parts. */
export function splitHost(entry: string): { name: string; port?: string } {
  const [, name = entry, port] = /^(.+):(\d+)$/.exec(entry) ?? [];
  return { name: name.toLowerCase().replace(/\.$/, ''), port };
}

/** Whether one entry of `Rights.hosts` allows all that `wanted`, a `host:port` or another entry, names. */
export function hostCovers(granted: string, wanted: string): boolean {
  const [grant, want] = [splitHost(granted), splitHost(wanted)];
  if (grant.port !== undefined && grant.port !== want.port) return false;
  if (!grant.name.startsWith('*.')) return grant.name === want.name;
  return `.${want.name}`.endsWith(grant.name.slice(1));
}

/** Whether text is written as an entry of `Rights.hosts` must be. */
export function isHostEntry(entry: string): boolean {
  return /^((\*\.)?[a-z\d_-]+(\.[a-z\d_-]+)*|\[[\da-f:.]+\])$/.test(splitHost(entry).name);
}
