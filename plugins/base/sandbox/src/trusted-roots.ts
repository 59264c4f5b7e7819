// Which certificates a sandboxed command trusts: those that it would anyway, and the proxy's.
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import tls from 'node:tls';
import type { Environment } from './launch.ts';
import type { OwnerPrograms } from './programs.ts';

/** Debian, Alpine and Arch; Fedora; SUSE; macOS. */
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
/** Each of these replaces a program's list. Go, Ruby and uv read the first. */
const BUNDLE_VARIABLES = [
  'SSL_CERT_FILE',
  'CURL_CA_BUNDLE',
  'REQUESTS_CA_BUNDLE',
  'PIP_CERT',
  'CARGO_HTTP_CAINFO',
  'NIX_SSL_CERT_FILE',
];
/** Each of these adds to a program's own list. */
const EXTRA_VARIABLES = ['NODE_EXTRA_CA_CERTS', 'DENO_CERT'];
/** These can name a list for git and for pip, which the proxy's would hide. */
const SETTINGS_FILES = ['/etc/gitconfig', '/etc/pip.conf'];
const BUNDLE_SETTING = /(?<=^[ \t]*(?:sslCAInfo|cert)[ \t]*=[ \t]*)\/\S+/gim;
/** A file of the owner's may hold a key beside its certificates. */
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** The folder's name among the files of a command's run. */
const FOLDER = 'trust';

/** What the machine and the owner trust, as PEM. */
export interface TrustedRoots {
  all: string;
  /** Those that the owner has added to Node's. */
  extra: string;
}

let last: { stamp: string; roots: TrustedRoots } | undefined;

export function loadTrustedRoots(programs: OwnerPrograms): TrustedRoots {
  const named = (variables: string[]): string[] => variables.flatMap((name) => process.env[name] || []);
  const owners = (paths: string[]): string[] => [...new Set(paths)].filter((path) => programs.isOwners(path));
  const system = SYSTEM_BUNDLES.find(existsSync);
  const extra = owners(named(EXTRA_VARIABLES));
  const files = owners([
    ...(system ? [system] : []),
    ...named([...BUNDLE_VARIABLES, ...EXTRA_VARIABLES]),
    // The system's own folder holds nothing that its bundle lacks.
    ...named(['SSL_CERT_DIR']).filter((folder) => folder !== dirname(system ?? '')),
    ...SETTINGS_FILES.flatMap((file) => tryReadFile(file).match(BUNDLE_SETTING) ?? []),
  ]);

  const stamp = JSON.stringify([extra, files.map((file) => [file, statSync(file).ctimeMs])]);
  if (last?.stamp !== stamp) {
    const builtIn = system ? [] : tls.rootCertificates;
    const keychain = process.platform === 'darwin' ? tls.getCACertificates('system') : [];
    const all = joined([...files.flatMap(readCertificates), ...builtIn, ...keychain]);
    last = { stamp, roots: { all, extra: joined(extra.flatMap(readCertificates)) } };
  }
  return last.roots;
}

/** The whole list, for a command that sees its run folder as `inside`. */
export function getBundlePath(inside: string): string {
  return join(inside, FOLDER, 'all.pem');
}

/** Writes the lists into a command's run folder, which it sees as `inside`, and returns what points programs at them. */
export function writeTrustFiles(
  runDir: string,
  inside: string,
  roots: TrustedRoots,
  authority: string,
): Environment {
  const write = (name: string, text: string): string => {
    writeFileSync(join(runDir, FOLDER, name), text);
    return join(inside, FOLDER, name);
  };
  mkdirSync(join(runDir, FOLDER));
  const bundle = write('all.pem', authority + roots.all);
  const extra = write('extra.pem', authority + roots.extra);
  return {
    ...Object.fromEntries(BUNDLE_VARIABLES.map((name) => [name, bundle])),
    ...Object.fromEntries(EXTRA_VARIABLES.map((name) => [name, extra])),
    SYSTEM_WGETRC: write('wgetrc', `${tryReadFile('/etc/wgetrc')}\nca_certificate = ${bundle}\n`),
  };
}

/** In a file, or in the files of a folder. */
function readCertificates(path: string): string[] {
  const files = statSync(path).isDirectory() ? readdirSync(path).map((name) => join(path, name)) : [path];
  return files.flatMap((file) => tryReadFile(file).match(CERTIFICATE) ?? []);
}

/** Empty where a command could not have read it either. */
function tryReadFile(file: string): string {
  try {
    return statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file, 'utf8') : '';
  } catch {
    return '';
  }
}

function joined(certificates: string[]): string {
  return Array.from(new Set(certificates), (certificate) => `${certificate.trim()}\n`).join('');
}
