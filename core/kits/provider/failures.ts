import type { ModelError, ProviderSettings } from '../../contracts/index.ts';
import { codeOf, isModelError, messageOf, modelError } from '../../lib/errors.ts';
import { oneLine } from '../../lib/format.ts';
import { namedWaitMs } from './named-wait.ts';

/** What a server said against a request, as the libraries of OpenAI and Anthropic both throw it. */
interface Refusal extends Error {
  status?: number;
  headers?: Headers;
  code?: string | number | null;
  type?: string | null;
  error?: { error?: { message?: string }; metadata?: { raw?: unknown } };
}

/** A provider, by its key under `providers` in config.yaml. */
interface Configured {
  name: string;
  settings: ProviderSettings;
}

/** The common wordings, which spare the requests that would find an overflow by trial. */
const OVERFLOW =
  /context_length_exceeded|exceed_context_size|exceeds the (available )?context|maximum (context|prompt|model) length|(prompt|input) is too long|input token count.{0,40}exceeds|reduce the length of the messages|context length of only|greater than the context length|exceed context limit|context size has been exceeded|exceeded model token limit/i;
const BILLING =
  /insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)|billing_error|credit balance is too low|[Ii]nsufficient [Bb]alance/;
const RATE_LIMIT = /rate_limit|too_many_requests/;
/** A refusal of what is said stands, whatever its form. */
const MODERATION = /content.?(filter|policy|management)|moderation|usage polic|policy_violation/i;
const WORKSPACE_HEADER = 'anthropic-workspace-id';
const IMAGE = /image|multi-?modal|\bvision\b/i;
/** LiteLLM, when it has no database, looks for an unknown key there. */
const BAD_KEY = /invalid_api_key|API key not valid|valid API key|No connected db/i;

const NETWORK: Record<string, string> = {
  ECONNREFUSED: 'nothing is listening there. Start the server, or correct the address',
  ENOTFOUND: 'no such host is known. Check the network and the address',
  EAI_AGAIN: 'the name could not be looked up. Check the network',
};

/** Sorts a failure by what may help, and words it for the user. */
export function explain(error: unknown, provider: Configured, hasImages = false): ModelError {
  if (isRefusal(error)) return refusal(error, provider, hasImages);

  let cause = error;
  while (cause instanceof Error && cause.cause) cause = cause.cause;
  if (isModelError(cause)) return cause;
  const { baseUrl } = provider.settings;
  const known = failedAtProxy(cause, baseUrl)
    ? 'the proxy cannot be reached. Check HTTPS_PROXY and HTTP_PROXY'
    : NETWORK[codeOf(cause) ?? ''];
  const reason = known ?? oneLine(messageOf(cause), 200).replace(/\.$/, '');
  // The libraries wrap a failure to connect in their own error, which has a status field with nothing in it.
  if ('status' in Object(error))
    return modelError('busy', `Cannot reach ${baseUrl}: ${reason}.`, undefined, 'outage');
  return modelError('busy', `The answer from ${baseUrl} broke off: ${reason}.`);
}

/** All that a server said, if its objection is one that another wording of the request may meet. */
export function objectionIn(error: unknown): string {
  return isRefusal(error) && [400, 402, 422].includes(error.status!) ? detailsOf(error) : '';
}

function isRefusal(error: unknown): error is Refusal {
  return error instanceof Error && !!((error as Refusal).status ?? (error as Refusal).error);
}

function detailsOf(error: Refusal): string {
  return `${error.message} ${JSON.stringify(error.error)}`;
}

/** A failed connection names its port, and a failed look-up its host. */
function failedAtProxy(cause: unknown, baseUrl: string): boolean {
  const tried = Object(cause) as { port?: number; hostname?: string };
  if (!tried.port && !tried.hostname) return false;
  const { hostname, port, protocol } = new URL(baseUrl);
  if (tried.hostname) return tried.hostname !== hostname;
  return tried.port !== Number(port || (protocol === 'https:' ? 443 : 80));
}

function refusal(error: Refusal, { name, settings }: Configured, hasImages: boolean): ModelError {
  // An error inside a stream has no status of its own, though OpenRouter puts one in its code.
  const status = error.status ?? (/^[45]\d\d$/.test(String(error.code)) ? Number(error.code) : undefined);
  const details = detailsOf(error);
  const said = `The server said: ${wordsOf(error)}`;
  const wait = namedWaitMs(error.headers, details);

  if (status === 401 || BAD_KEY.test(details)) {
    const fix = settings.apiKeyEnv
      ? `The key was refused (HTTP ${status ?? 401}). Set a new one with: claw secret set ${settings.apiKeyEnv}`
      : `The server wants a key (HTTP ${status ?? 401}). Name its secret in providers.${name}.apiKeyEnv, or with: claw onboard --api-key-env NAME`;
    // What it said is left out, since servers quote part of the key.
    return modelError('refused', fix);
  }
  if (BILLING.test(details) || (status === 402 && !wait))
    return modelError('refused', `The account is out of credit. ${said}`);
  if (status === 400 && details.includes(WORKSPACE_HEADER)) {
    const fix = `claw config set providers.${name}.headers.${WORKSPACE_HEADER} ID`;
    return modelError('refused', `The key needs the id of a workspace. Set it with: ${fix}. ${said}`);
  }
  const isTooLarge = exceedsWholeLimit(details);
  if (!isTooLarge && (status === 429 || RATE_LIMIT.test(`${error.code} ${error.type}`)))
    return modelError('busy', `It is rate-limited. ${said}`, wait, 'rate-limit');
  if (isTooLarge || OVERFLOW.test(details))
    return modelError('overflow', `The conversation is too long for the model. ${said}`);
  if (hasImages && (status === 413 || IMAGE.test(details))) return modelError('image', said);
  if (status === 413) return modelError('overflow', `The request is too large. ${said}`);
  const movedTo = error.headers?.get('location');
  if (movedTo)
    return modelError('refused', `The API has moved to ${movedTo}. Correct providers.${name}.baseUrl.`);
  if (status === 404) {
    return modelError('refused', `Check the model's id, and the address ${settings.baseUrl}. ${said}`);
  }
  const passing = status
    ? status >= 500 || [402, 408, 409].includes(status)
    : error.type !== 'invalid_request_error';
  if (passing) return modelError('busy', said, wait, !status || status === 500 ? 'server-error' : 'outage');
  const isObjection = (!status || status === 400 || status === 422) && !MODERATION.test(details);
  return modelError('refused', said, undefined, isObjection ? 'objection' : undefined);
}

/** No wait helps a request that is larger than all that a minute allows. */
function exceedsWholeLimit(details: string): boolean {
  const [, limit, requested] = /Limit:? (\d+),.{0,40}?Requested:? ~?(\d+)/i.exec(details) ?? [];
  return Number(requested) > Number(limit);
}

function wordsOf({ message, error }: Refusal): string {
  // OpenRouter says "Provider returned error", and keeps the reason here.
  const reason = typeof error?.metadata?.raw === 'string' ? `: ${error.metadata.raw}` : '';
  // Gemini puts its error in an array.
  const inner = (Array.isArray(error) ? (error[0] as Refusal['error']) : error)?.error;
  return oneLine((inner?.message ?? message) + reason, 300);
}
