import { codeOf } from '@claw/core/lib';
import { type Client, SdkErrorCode } from '@modelcontextprotocol/client';

const MAX_ANSWER_MS = 5000;
/** Some servers ignore a ping, so one that is this late is followed by a request that all of them answer. */
const PING_MS = 1000;

/** Tells whether a server is reading its requests at all. */
export class LivenessCheck {
  readonly #client: Client;
  readonly #timeout: number;
  #ignoresPings = false;

  constructor(client: Client, timeoutMs: number) {
    this.#client = client;
    this.#timeout = Math.min(timeoutMs, MAX_ANSWER_MS);
  }

  async isAlive(): Promise<boolean> {
    const client = this.#client;
    const options = { timeout: Math.min(this.#timeout, PING_MS) };
    const ping = (): Promise<unknown> =>
      client.getProtocolEra() === 'modern' ? client.discover(options) : client.ping(options);
    if (!this.#ignoresPings && (await endsInTime(ping()))) return true;
    const listed = await endsInTime(client.request({ method: 'tools/list' }, { timeout: this.#timeout }));
    this.#ignoresPings ||= listed;
    return listed;
  }
}

/** Any other failure is no freeze, and the next request reports it. */
function endsInTime(request: Promise<unknown>): Promise<boolean> {
  return request.then(
    () => true,
    (error: unknown) => codeOf(error) !== SdkErrorCode.RequestTimeout,
  );
}
