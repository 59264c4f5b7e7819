import type { History, Store } from '@claw/core';
import { DAY_MS } from '@claw/core/lib';

/** Where code and packages commonly come from. */
const COMMON_HOSTS = [
  '*.github.com',
  '*.githubusercontent.com',
  '*.gitlab.com',
  '*.bitbucket.org',
  '*.codeberg.org',
  '*.npmjs.org',
  '*.yarnpkg.com',
  '*.jsr.io',
  '*.pypi.org',
  '*.pythonhosted.org',
  '*.crates.io',
  '*.golang.org',
  '*.rubygems.org',
  '*.maven.org',
  '*.maven.apache.org',
];

/** None of these lets a stranger publish a page and see who asks for it. */
const REFERENCE_SITES = [
  '*.wikipedia.org',
  '*.wiktionary.org',
  'developer.mozilla.org',
  'html.spec.whatwg.org',
  'www.rfc-editor.org',
  'nodejs.org',
  'www.typescriptlang.org',
  'docs.npmjs.com',
  'docs.python.org',
  'peps.python.org',
  'doc.rust-lang.org',
  'docs.rs',
  'go.dev',
  'docs.ruby-lang.org',
  'docs.oracle.com',
  'www.php.net',
  'en.cppreference.com',
  'man7.org',
  'git-scm.com',
  'www.postgresql.org',
  '*.sqlite.org',
];

/** The owner's conversations read from these with no grant. */
export const DEFAULT_READ_HOSTS = [...COMMON_HOSTS, ...REFERENCE_SITES];

/** @limit How long the agent may read from a host that you named in the chat. */
const MAX_NAMED_HOST_AGE_MS = DAY_MS;
/** @limit The hosts that one message can name. One with more counts as a pasted document, and opens none. */
const MAX_NAMED_HOSTS = 10;
const NAME =
  /(?<![\w.@/-])(https?:\/\/)?((?:[a-z\d-]{1,63}\.){1,8}[a-z]{2,24})(?![\w@-]|\.\w)(?=((?::\d+)?(?:\/[/.]*[^\s/.,;:!?)\]>"'`*]|\/?\?\S))?)/gi;
/** Without a scheme only these count, since "notes.md" and "setup.py" are domains too. */
const PLAINLY_A_HOST = /^www\.|\.(com|org|net|io|dev|edu|gov)$/i;

/** Follows a stored host that came as part of a link. */
const LINK_MARK = '/';

export interface NamedHost {
  host: string;
  /** It came as part of a link to one page, which says nothing for the rest of the site. */
  linked: boolean;
}

/** The hosts that the owner has named in a conversation in the last day, which it may read from. Addresses and `localhost` never count. */
export class NamedHosts {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  learn(conversation: string, text: string): void {
    const named = Array.from(text.matchAll(NAME)).filter(
      ([, scheme, host]) => scheme || PLAINLY_A_HOST.test(host!),
    );
    const hosts = new Set(named.map(([, , host, path]) => host!.toLowerCase() + (path ? LINK_MARK : '')));
    if (hosts.size === 0 || hosts.size > MAX_NAMED_HOSTS) return;

    const sql = 'INSERT OR REPLACE INTO policy_named_hosts VALUES (?, ?, ?)';
    this.#store.transaction(() => {
      this.#store.run('DELETE FROM policy_named_hosts WHERE until NOT BETWEEN ? AND ?', ...comingDay());
      for (const host of hosts) this.#store.run(sql, conversation, host, Date.now() + MAX_NAMED_HOST_AGE_MS);
    });
  }

  list(conversation: string): NamedHost[] {
    const sql =
      'SELECT host FROM policy_named_hosts WHERE conversation = ? AND until BETWEEN ? AND ? ORDER BY host';
    return this.#store
      .all<{ host: string }>(sql, conversation, ...comingDay())
      .map(({ host }) => parse(host));
  }

  /** Those of all an agent's conversations, for the owner to see. */
  ofAgent(agent: string, history: History): { host: string; until: number }[] {
    const rows = this.#store.all<{ conversation: string; host: string; until: number }>(
      'SELECT * FROM policy_named_hosts WHERE until BETWEEN ? AND ? ORDER BY host, until',
      ...comingDay(),
    );
    const own = rows.filter(({ conversation }) => history.conversation(conversation)?.agent === agent);
    return [
      ...new Map(
        own.map(({ host, until }) => [parse(host).host, { host: parse(host).host, until }]),
      ).values(),
    ];
  }

  /** Returns whether it had been named. */
  forget(host: string): boolean {
    return (
      this.#store.run('DELETE FROM policy_named_hosts WHERE host IN (?, ?)', host, host + LINK_MARK).changes >
      0
    );
  }
}

function parse(stored: string): NamedHost {
  return { host: stored.replace(LINK_MARK, ''), linked: stored.endsWith(LINK_MARK) };
}

/** A host that would last longer than this was named while the clock was wrong. */
function comingDay(): [number, number] {
  return [Date.now(), Date.now() + MAX_NAMED_HOST_AGE_MS];
}
