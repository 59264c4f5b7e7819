import { statSync } from 'node:fs';
import { unescape } from 'node:querystring';
import type { Actor, Context, Conversation, Destination, History, Policy } from '@claw/core';
import { hostCovers, splitHost } from '@claw/core/lib/rights';
import { destinationOf, isInternalName, urlCarriesData } from '@claw/core/lib/network';
import type { BusyTimes } from './busy-times.ts';
import { Connections, isConfined } from './connections.ts';
import { holdsUrl, trustedTexts, urlsIn } from './given-urls.ts';
import { ShownLinks } from './links.ts';
import type manifest from './manifest.ts';

/** @limit A URL that a web tool opens. */
const MAX_URL_CHARS = 8192;
const HOST_IN_TEXT =
  /(?<=:[/\\]{2})[^\s/\\?#&:@]+|(?:[\p{L}\d-]{1,63}\.){1,8}\p{L}[\p{L}\d-]+|\b\d+(?:\.\d+){3}/gu;

export async function openWeb(
  ctx: Context<typeof manifest>,
  policy: Policy,
  busyTimes: BusyTimes,
): Promise<WebAccess> {
  const connections = new Connections(
    policy,
    (refusal) => void ctx.emit('refused', refusal),
    await ctx.find('http'),
  );
  return new WebAccess(policy, ctx.use('history'), new ShownLinks(ctx.use('store')), connections, busyTimes);
}

/** Keeps a model that a page has misled from carrying what it knows to a stranger, inside a URL. */
export class WebAccess {
  readonly #policy: Policy;
  readonly #history: History;
  readonly #links: ShownLinks;
  readonly #connections: Connections;
  readonly #busyTimes: BusyTimes;

  constructor(
    policy: Policy,
    history: History,
    links: ShownLinks,
    connections: Connections,
    busyTimes: BusyTimes,
  ) {
    this.#busyTimes = busyTimes;
    this.#policy = policy;
    this.#history = history;
    this.#links = links;
    this.#connections = connections;
  }

  async visit(actor: Actor, given: string): Promise<void> {
    if (given.length > MAX_URL_CHARS) throw new Error(`A URL may have at most ${MAX_URL_CHARS} characters.`);
    const url = webUrl(given);
    if (!url) throw new Error(`"${given}" is not a web address. Give a whole http:// or https:// URL.`);

    const { name, port } = destinationOf(url);
    const { hosts, readHosts, linkedHosts = [] } = actor.rights;
    const isIn = (entries: string[]): boolean =>
      entries.some((entry) => hostCovers(entry, `${name}:${port}`));
    const granted = isIn(hosts) || (isIn(readHosts) && !isIn(linkedHosts) && !urlCarriesData(url));
    // `reach` decides on an internal host, whatever the URL.
    if (!granted && !isInternalName(name)) await this.#visitUngranted(actor, url);
    this.#connections.expect(actor, { name, port });
  }

  showed(actor: Actor, links: string[], sent: string[]): void {
    if (isConfined(actor) || sent.some((text) => isServedByCommand(actor, text))) return;
    const composed = actor.exposed ? sent.filter((text) => !this.#isKnown(actor, webUrl(text))) : [];
    const ownHost = webUrl(sent[0] ?? '')?.hostname.replace(/^www\./, '');
    const named = composed.flatMap(hostsIn).filter((name) => name !== ownHost);
    // Anywhere in a link, since the next page could turn its query into a link in turn.
    const isEcho = (link: string): boolean => named.some((name) => link.includes(name));
    const urls = links.flatMap((link) => webUrl(link) ?? []).filter((url) => !isEcho(decoded(url.href)));
    this.#links.add(this.#lineage(actor.turn.conversation).at(-1)!, urls);
  }

  showedFile(actor: Actor, path: string, text: string): void {
    const wasSent = actor.turn.inputs.some(({ attachments }) =>
      attachments?.some((file) => file.path === path),
    );
    if (wasSent || !this.#busyTimes.includes(statSync(path).ctimeMs)) this.showed(actor, urlsIn(text), []);
  }

  reach(actor: Actor, destination: Destination): Promise<string[]> {
    return this.#connections.reach(actor, destination);
  }

  async #visitUngranted(actor: Actor, url: URL): Promise<void> {
    if (isConfined(actor))
      throw new Error(`You may not open ${url.host}: this skill was not granted that host.`);
    const isKnown = (): boolean => variantsOf(url).some((each) => this.#isKnown(actor, each));
    if (actor.exposed && !isKnown() && !this.#isGrantedSince(actor, url)) {
      const { name } = splitHost(url.host);
      await this.#policy.confirm(actor, {
        action: `open addresses on ${name} that I put together myself`,
        detail: url.href,
        always: { kind: 'host', value: name },
        covers: { subject: `open ${name}`, until: 'task' },
      });
    }
    this.showed(actor, [url.href], []);
  }

  /** A job keeps the hosts that it was made with, and "always" must spare its next run the question. */
  #isGrantedSince({ turn: { conversation, origin } }: Actor, url: URL): boolean {
    if (conversation.audience === 'shared' || conversation.kind === 'subagent' || origin === 'external')
      return false;
    const { name, port } = destinationOf(url);
    const grants = this.#policy.grants(conversation.agent);
    return grants.some(({ kind, value }) => kind === 'host' && hostCovers(value, `${name}:${port}`));
  }

  #isKnown({ turn }: Actor, url: URL | undefined): boolean {
    if (!url) return false;
    const lineage = this.#lineage(turn.conversation);
    if (this.#links.has(lineage.at(-1)!, url)) return true;
    // A link in what the owner piped or forwarded. A quote may be the model's own words.
    const passedOn = turn.inputs.filter(
      ({ origin, encloses, quotes }) => origin === 'owner' && encloses && !quotes,
    );
    if (passedOn.some(({ background = '' }) => holdsUrl(background, url))) return true;
    return lineage.some((id) => trustedTexts(this.#history, id).some((text) => holdsUrl(text, url)));
  }

  /** A conversation, then those on whose behalf it works. They share their links. */
  #lineage({ id, parent: above }: Conversation): string[] {
    const parent = above && this.#history.conversation(above);
    return parent ? [id, ...this.#lineage(parent)] : [id];
  }
}

function webUrl(text: string): URL | undefined {
  const url = URL.parse(text);
  return url && /^https?:$/.test(url.protocol) && text.length <= MAX_URL_CHARS ? url : undefined;
}

/** A link to a repository comes with or without these endings. */
function variantsOf(url: URL): URL[] {
  return url.search || url.hash ? [url] : ['', '/', '.git'].map((ending) => new URL(url.href + ending));
}

/** Such a page says whatever the model wrote. */
function isServedByCommand({ rights }: Actor, text: string): boolean {
  const url = webUrl(text);
  return !!url && rights.ports.includes(destinationOf(url).port);
}

/** The hosts that a text names, both as it spells them and as a URL would. */
function hostsIn(text: string): string[] {
  return (decoded(text).match(HOST_IN_TEXT) ?? [])
    .flatMap((name) => [name, URL.parse(`http://${name}`)?.hostname ?? name])
    .map((name) => name.replace(/^www\./, ''));
}

function decoded(text: string): string {
  return unescape(unescape(unescape(text))).toLowerCase();
}
