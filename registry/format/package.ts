import { readArchive, writeTarball } from './archive.ts';
import { digestOf, type Files, type Limits, SIGNATURE_FILE } from './files.ts';
import { readFolder } from './folder.ts';
import { checkPublishable, type Kind, type Metadata, metadataOf } from './metadata.ts';
import { scan, type ScanResult } from './scan.ts';
import { type Signature, signFiles, verifyFiles } from './signature.ts';

/** The version of the Agent Skills discovery index that claw writes. */
export const INDEX_SCHEMA = 'https://schemas.agentskills.io/discovery/0.2.0/schema.json';

/** A package whose signature, if it has one, holds. */
export interface Package {
  files: Files;
  metadata: Metadata;
  digest: string;
  signature?: Signature;
}

/** Errors here and below are clauses, such as "it has no SKILL.md", for the caller to put a subject to. */
export function packageOf(files: Files, kind?: Kind, fallbackName?: string): Package {
  const metadata = metadataOf(files, kind, fallbackName);
  return { files, metadata, digest: digestOf(files), signature: verifyFiles(files, metadata.maintainers) };
}

/** Reads and verifies a tarball or a zip. */
export async function openPackage(bytes: Uint8Array, limits?: Limits): Promise<Package> {
  return packageOf(await readArchive(bytes, limits));
}

export interface PackOptions {
  kind?: Kind;
  /** Without one, the package is unsigned. */
  secretKey?: string;
}

/** Packs a folder, or files in memory. The same files and key always give the same tarball. */
export async function pack(
  source: string | Files,
  { kind, secretKey }: PackOptions = {},
): Promise<Package & { tarball: Buffer }> {
  const unsigned = typeof source === 'string' ? await readFolder(source) : new Map(source);
  unsigned.delete(SIGNATURE_FILE);
  const metadata = metadataOf(unsigned, kind);
  checkPublishable(metadata);
  const files = secretKey ? signFiles(unsigned, secretKey, metadata.maintainers) : unsigned;
  return { ...packageOf(files, metadata.kind), tarball: await packageTarball({ files, metadata }) };
}

/** npm wants a plugin's files in the folder `package`, and a well-known index wants SKILL.md at the top. */
export function packageTarball({ files, metadata }: Pick<Package, 'files' | 'metadata'>): Promise<Buffer> {
  return writeTarball(files, metadata.kind === 'plugin' ? 'package' : '');
}

/** Only a plugin can declare binaries. */
export function scanPackage({ files, metadata }: Pick<Package, 'files' | 'metadata'>): Promise<ScanResult> {
  return scan(files, metadata.kind === 'plugin' ? metadata : {});
}
