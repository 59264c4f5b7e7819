// The bodies of git's requests to fetch.
import type { IncomingMessage } from 'node:http';

const MAX_LINE_BYTES = 512;
const MAX_OFFERED_IDS = 200_000;

/** The lines and capabilities that hold no text of the sender's choosing. */
const FIXED =
  /^(command=(ls-refs|fetch|bundle-uri)|object-format=sha(1|256)|deepen \d{1,10}|filter( blob:none| tree:0)?|peel|symrefs|unborn|done|no-done|thin-pack|no-progress|include-tag|ofs-delta|deepen-(relative|since|not)|multi_ack(_detailed)?|side-band(-64k)?|sideband-all|wait-for-done)$/;
/** A server answers as well without these. */
const OPTIONAL = /^(agent=|session-id=|ref-prefix )[^ ]*$/;
const NARROWING = /^(deepen-since|deepen-not|filter|want-ref|packfile-uris) [^ ]+$/;
const OBJECT = /^(want|have|shallow) ([\da-f]{40,64})( [ -~]*)?$/;

/** A number is one of the protocol's separators. */
type Line = string | number;

export function isPlainFetch(body: Buffer): boolean {
  const isKnown = (line: Line): boolean =>
    typeof line === 'number' || [OBJECT, FIXED, OPTIONAL, NARROWING].some((pattern) => pattern.test(line));
  return parsePacketLines(body)?.every(isKnown) ?? false;
}

/** A clone from a server that may be a stranger's, which is told nothing but a choice among what it has offered. */
export class UntrustedClone {
  readonly #offered = new Set<string>();

  /** Notes the ids in a list of refs as it streams by. */
  listen(answer: IncomingMessage): void {
    let rest = '';
    answer.on('data', (chunk: Buffer) => {
      const text = rest + chunk.toString('latin1');
      // An id comes straight after its line's length.
      for (const [digits] of text.matchAll(/[\da-f]{44,72}(?= )/g)) {
        if (this.#offered.size < MAX_OFFERED_IDS)
          this.#offered.add(digits.slice(digits.length < 68 ? -40 : -64));
      }
      rest = text.slice(-72);
    });
  }

  /** The body without free text. Nothing, if it tells of objects that the server has not. */
  check(body: Buffer): Buffer | undefined {
    const lines = parsePacketLines(body)?.filter((line) => typeof line === 'number' || !OPTIONAL.test(line));
    const packets = lines?.map((line) => this.#packetFor(line));
    return packets?.every(Boolean) ? Buffer.from(packets.join('')) : undefined;
  }

  #packetFor(line: Line): string | undefined {
    if (typeof line === 'number') return hex(line);
    if (FIXED.test(line)) return packet(line);
    const [, verb, id = '', capabilities = ''] = OBJECT.exec(line) ?? [];
    if (!this.#offered.has(id)) return undefined;
    return packet([verb, id, ...capabilities.split(' ').filter((word) => FIXED.test(word))].join(' '));
  }
}

/** Each line starts with its length, as four hex digits. Nothing, if the body is not made of such lines. */
function parsePacketLines(body: Buffer): Line[] | undefined {
  const text = body.toString('latin1');
  const lines: Line[] = [];
  for (let at = 0; at < text.length;) {
    const digits = text.slice(at, at + 4);
    const length = /^[\da-f]{4}$/.test(digits) ? Number.parseInt(digits, 16) : Infinity;
    if (length > MAX_LINE_BYTES || at + length > text.length) return undefined;
    lines.push(length <= 2 ? length : text.slice(at + 4, at + length).replace(/\n$/, ''));
    at += Math.max(length, 4);
  }
  return lines;
}

function packet(line: string): string {
  return `${hex(line.length + 5)}${line}\n`;
}

function hex(length: number): string {
  return length.toString(16).padStart(4, '0');
}
