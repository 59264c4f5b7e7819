import { existsSync, globSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { interpreterFor, messageOf, readUtf8 } from '@claw/core/lib';
import { parseJson } from '@claw/core/lib/json';

/** Libraries and tests, by their usual names. */
const NOT_A_SCRIPT = /^([._]|test_|conftest\.py$)|[._-](test|spec|d)\.\w+$/;

export interface FoundScript {
  file: string;
  /** The folder that it runs in. */
  cwd: string;
  /** The source folder of its agent, if it lies in the scripts/ of one. */
  agentDir?: string;
}

/** The parts of a fleet's manifest.json that a check uses. A deploy checks the whole. */
interface AgentManifest {
  scripts?: string[];
  config_files?: { src?: unknown }[];
  state_files?: { path?: unknown; seed_if_absent?: unknown }[];
}

/** A file itself. Of a folder, what its manifest or its agents' list, or the programs in its scripts/ or in it. */
export function findScripts(given: string): FoundScript[] {
  if (!existsSync(given)) throw new Error(`There is no ${given}.`);
  const cwd = realpathSync(given);
  if (statSync(cwd).isFile()) return [{ file: cwd, cwd: dirname(cwd), agentDir: findAgentDir(cwd) }];

  const agents = existsSync(join(cwd, 'manifest.json'))
    ? []
    : globSync('*/manifest.json', { cwd }).toSorted();
  const fleet = agents.map((file) => join(cwd, dirname(file))).filter(listDeclared);
  if (fleet.length > 0) return fleet.flatMap(findScripts);

  const folder = existsSync(join(cwd, 'scripts')) ? join(cwd, 'scripts') : cwd;
  const files =
    listDeclared(cwd) ??
    readdirSync(folder).flatMap((name) => (NOT_A_SCRIPT.test(name) ? [] : join(folder, name)));
  const scripts = files.filter((file) => !existsSync(file) || isRunnable(file));
  if (scripts.length === 0)
    throw new Error(`There is no script in ${folder}. \`claw script new\` makes one.`);
  return scripts.map((file) => ({ file, cwd, agentDir: findAgentDir(file) }));
}

function listDeclared(folder: string): string[] | undefined {
  const { scripts } = readAgentManifest(folder);
  return Array.isArray(scripts) ? scripts.map((path) => resolve(folder, path)) : undefined;
}

/** A folder with no manifest.json has an empty one. */
export function readAgentManifest(folder: string): AgentManifest {
  const file = join(folder, 'manifest.json');
  try {
    return parseJson<AgentManifest | null>(readUtf8(file) ?? '{}') ?? {};
  } catch (error) {
    throw new Error(`${file} cannot be read: ${messageOf(error)}`, { cause: error });
  }
}

function isRunnable(file: string): boolean {
  const stats = statSync(file);
  return stats.isFile() && (interpreterFor(file).length > 0 || (stats.mode & 0o100) !== 0);
}

function findAgentDir(file: string): string | undefined {
  const [, folder] = /^(.*)\/scripts\//s.exec(file) ?? [];
  return folder && existsSync(join(folder, 'manifest.json')) ? folder : undefined;
}
