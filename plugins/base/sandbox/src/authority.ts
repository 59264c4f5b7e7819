import { createPrivateKey, X509Certificate } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { KeyAndCertificate } from './certificates.ts';

const opened = new Map<string, Promise<KeyAndCertificate>>();

/**
 * What signs the proxy's certificates. Only sandboxed commands trust it. It is kept so that a command need not
 * wait for a new one, in the plugin's cache, which no command reads and no backup holds.
 */
export function loadCertificateAuthority(dataDir: string): Promise<KeyAndCertificate> {
  const file = join(dataDir, 'cache/authority/authority.pem');
  if (!opened.has(file)) {
    const opening = open(file);
    opened.set(file, opening);
    opening.catch(() => opened.delete(file));
  }
  return opened.get(file)!;
}

async function open(file: string): Promise<KeyAndCertificate> {
  const kept = read(file);
  if (kept) return kept;
  const made = await (await import('./certificates.ts')).makeAuthority();
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  rmSync(file, { force: true });
  writeFileSync(file, made.key + made.cert, { mode: 0o600 });
  return made;
}

/** Nothing, if it is missing or damaged. */
function read(file: string): KeyAndCertificate | undefined {
  try {
    const text = readFileSync(file, 'utf8');
    const certificate = new X509Certificate(text);
    if (certificate.checkPrivateKey(createPrivateKey(text)))
      return { key: text, cert: certificate.toString() };
  } catch {
    // A new one does as well.
  }
  return undefined;
}
