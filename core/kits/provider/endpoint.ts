import type { ModelRequest, ProviderSettings, Secrets } from '../../contracts/index.ts';
import { modelError } from '../../lib/errors.ts';
import { explain } from './failures.ts';

/** One configured server. */
export class Endpoint<Settings extends ProviderSettings = ProviderSettings> {
  /** Its key under `providers` in config.yaml. */
  readonly name: string;
  readonly settings: Settings;
  readonly #secrets: Secrets;

  constructor(name: string, settings: Settings, secrets: Secrets) {
    this.name = name;
    this.settings = settings;
    this.#secrets = secrets;
  }

  /** Its address without any `/v1`. */
  get root(): string {
    return this.settings.baseUrl.replace(/(\/v1)?\/*$/, '');
  }

  /** Read for each request, so that a new key needs no restart. */
  key(): string | undefined {
    const { apiKeyEnv } = this.settings;
    return apiKeyEnv ? this.#secret(apiKeyEnv) : undefined;
  }

  /** Those of the `headers` setting, in lower case, so that each replaces claw's own of that name. */
  headers(): Record<string, string> {
    return Object.fromEntries(
      Object.entries(this.settings.headers ?? {}).map(([name, value]) => [
        name.toLowerCase(),
        typeof value === 'string' ? value : this.#secret(value.valueEnv),
      ]),
    );
  }

  #secret(name: string): string {
    const value = this.#secrets.get(name)?.trim();
    if (value && /^[ -~]+$/.test(value)) return value;
    const problem = value ? 'holds characters that no key has' : 'is not set';
    throw modelError('refused', `${name} ${problem}. Set it with: claw secret set ${name}`);
  }

  /** Runs `work`, and turns whatever it throws into a `ModelError`, unless the request was aborted. */
  async attempt<Result>(work: () => Promise<Result>, request?: ModelRequest): Promise<Result> {
    try {
      this.key();
      this.headers();
      const result = await work();
      // The libraries end an aborted stream as if it were whole.
      request?.signal.throwIfAborted();
      return result;
    } catch (error) {
      request?.signal.throwIfAborted();
      const hasImages = request?.messages.some((message) => 'images' in message && message.images?.length);
      throw explain(error, this, hasImages);
    }
  }

  /** A wrong address often leads to a site that answers every request with its front page. */
  async refuseWebPage(response: Response): Promise<void> {
    if (!response.headers.get('content-type')?.startsWith('text/html')) return;
    await response.body?.cancel();
    const { baseUrl } = this.settings;
    throw modelError('refused', `${baseUrl} is a web page and not an API. Its API may be under /v1.`);
  }
}
