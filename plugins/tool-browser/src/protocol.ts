// What claw and the driver, a process of its own that runs one browser, ask of each other.
import type { Destination, Shape } from '@claw/core';
import type manifest from './manifest.ts';

export type Args = Shape<(typeof manifest)['contributes']['tools']['browser'], 'parameters'>;

export interface NamedFile {
  name: string;
  bytes: Uint8Array;
}

/** A call's arguments, with the file that `path` names. */
export type Action = Args & { file?: NamedFile; outputLimit: number };

export interface Outcome {
  text: string;
  failed?: boolean;
  /** The URLs of the page, and of the links that `text` shows. */
  links: string[];
  screenshot?: Uint8Array;
  downloads: NamedFile[];
}

export interface Cookie {
  name: string;
  value: string;
  /** With a leading dot, it covers the names below it too. */
  domain: string;
  path: string;
  /** In seconds since 1970, or -1 for one that lasts as long as the browser is open. */
  expires: number;
  httpOnly: boolean;
  secure: boolean;
  sameSite?: 'Strict' | 'Lax' | 'None';
}

export interface Profile {
  /** The folder that keeps sign-ins. */
  dir: string;
  /** The file that its one user locks. It lies outside the folder, which may be deleted under the lock. */
  lock: string;
}

export interface Launch {
  program: string;
  /** A folder that is emptied before the launch and removed after it. */
  scratch: string;
  /** Without it, the browser starts blank and keeps nothing. */
  profile?: Profile;
  upstream?: string;
  /** It has a window on the owner's screen. */
  visible?: boolean;
}

export interface Driver {
  launch(launch: Launch): Promise<void>;
  /** Each conversation has its own tabs. Ask for one action at a time. */
  act(conversation: string, action: Action): Promise<Outcome>;
  cutConnections(): Promise<void>;
  /** Returns those that the browser refused. */
  addCookies(cookies: Cookie[]): Promise<Cookie[]>;
  /** Shows a page, and resolves once the owner has closed every tab. */
  handOver(url?: string): Promise<void>;
}

/** The driver decides nothing itself. Each of these refuses by throwing. */
export interface Supervisor {
  /** Returns the addresses for one connection. */
  reach(destination: Destination): Promise<string[]>;
  /** Comes before a text or a file goes into a document. It has no `origin` if nobody can tell whose it is. */
  enter(origin: string | undefined): Promise<void>;
}

export const MAX_FILE_BYTES = 50 * 2 ** 20;
