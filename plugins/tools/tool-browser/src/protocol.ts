// What claw and the driver, a process of its own that runs one browser, ask of each other.
import type { Destination, Shape } from '@claw/core';
import type manifest from './manifest.ts';

export type BrowserArgs = Shape<(typeof manifest)['contributes']['tools']['browser'], 'parameters'>;

export interface NamedFile {
  name: string;
  bytes: Uint8Array;
}

/** A call's arguments, with the file that `path` names. */
export type BrowserAction = BrowserArgs & { file?: NamedFile; outputLimit: number };

export interface ActionResult {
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

export interface BrowserProfile {
  /** The folder that keeps sign-ins. */
  dir: string;
  /** The file that its one user locks. It lies outside the folder, which may be deleted under the lock. */
  lock: string;
}

export interface BrowserLaunch {
  program: string;
  /** A folder that is emptied before the launch and removed after it. */
  scratch: string;
  /** Without it, the browser starts blank and keeps nothing. */
  profile?: BrowserProfile;
  upstream?: string;
  /** It has a window on the owner's screen. */
  visible?: boolean;
}

export interface Driver {
  launch(launch: BrowserLaunch): Promise<void>;
  /** Each conversation has its own tabs. Ask for one action at a time. */
  act(conversation: string, action: BrowserAction): Promise<ActionResult>;
  /** Of the tab that the latest action is in, unless it cannot be drawn now. */
  screenshot(): Promise<Uint8Array | undefined>;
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
  /** Comes before a text, a key or a file goes into a document. */
  enter(entry: FieldInput): Promise<void>;
  /**
   * Comes before a page is used with the owner's sign-in: one that is `open` already, one that an action leads to
   * (`midway`), or one that comes when nobody can be asked (`late`).
   */
  useSignIn(url: string, when: 'open' | 'midway' | 'late'): Promise<void>;
  /** Whether a page may use the owner's sign-in for a frame, or for some other part. It never asks or throws. */
  mayEmbed(url: string, isFrame: boolean): Promise<boolean>;
  /** Comes before something is changed at a site where the owner is signed in. What is `late` never asks. */
  submit(site: string, detail: string, when: 'before' | 'midway' | 'late'): Promise<void>;
}

export interface FieldInput {
  /** It has none if nobody can tell whose the document is. */
  origin?: string;
  /** The name of the field, if it is for paying. */
  payment?: string;
}

/** @limit The size of a file that the browser downloads or uploads. */
export const MAX_FILE_BYTES = 50 * 2 ** 20;
