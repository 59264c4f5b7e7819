import type { Call } from '@claw/core';
import { oneLine, plural } from '@claw/core/lib';
import { htmlToText } from '@claw/core/lib/web';
import PostalMime, { type Address, type Attachment } from 'postal-mime';
import { formatMailboxes } from './addresses.ts';
import { type GoogleApi, GMAIL } from './api.ts';
import { allLabels } from './labels.ts';
import { readHeader, HEADERS_ONLY, fetchHeaders, type GmailMessage } from './messages.ts';
import { formatFields } from './outgoing.ts';
import type { Args, Ctx } from './types.ts';

/** @limit The attachments that `gmail_read` lists or saves. */
const MAX_LISTED_ATTACHMENTS = 50;
const LINK = /https?:\/\/[^\s<>"[\]]*[^\s<>"[\].,;:!?)]/g;
const AS_TEXT = { showLinks: true, truncate: true };

export async function search(api: GoogleApi, args: Args<'gmail_search'>, { signal }: Call): Promise<string> {
  const [{ messages, nextPageToken }, labels] = await Promise.all([
    find(api, args, signal),
    allLabels(api, signal),
  ]);
  if (messages.length === 0) return 'No mail matches.';
  const names = new Map(labels.map(({ id, name }) => [id, name]));
  const entries = messages.map((message) =>
    formatFields({
      Id: `${message.id} (thread ${message.threadId})`,
      ...Object.fromEntries(
        ['From', 'To', 'Date', 'Subject'].map((name) => [name, readHeader(message, name, 200)]),
      ),
      Labels: message.labelIds?.map((id) => names.get(id) ?? id).join(', '),
      Begins: oneLine(htmlToText(message.snippet ?? '', AS_TEXT), 200),
    }),
  );
  const more = nextPageToken ? [`[There is more. Go on with page "${nextPageToken}".]`] : [];
  return [...entries, ...more].join('\n\n');
}

async function find(
  api: GoogleApi,
  { query, thread, limit, page }: Args<'gmail_search'>,
  signal: AbortSignal,
): Promise<{ messages: GmailMessage[]; nextPageToken?: string }> {
  if (thread) return api.request(`${GMAIL}/threads/${thread}`, { query: HEADERS_ONLY, signal });
  const q = query || 'in:inbox';
  const includeSpamTrash = /\b(in|label):(spam|trash|anywhere)\b/i.test(q);
  const { messages = [], nextPageToken } = await api.request<{
    messages?: GmailMessage[];
    nextPageToken?: string;
  }>(`${GMAIL}/messages`, {
    query: { q, includeSpamTrash, maxResults: limit, pageToken: page || undefined },
    signal,
  });
  return {
    messages: await fetchHeaders(
      api,
      messages.map(({ id }) => id),
      signal,
    ),
    nextPageToken,
  };
}

export async function read(ctx: Ctx, api: GoogleApi, args: Args<'gmail_read'>, call: Call): Promise<string> {
  const { signal, turn } = call;
  const history = ctx.use('history');
  const {
    id,
    threadId,
    labelIds = [],
    raw = '',
  } = await api.request<GmailMessage>(`${GMAIL}/messages/${args.id}`, { query: { format: 'raw' }, signal });
  const mail = await PostalMime.parse(Buffer.from(raw, 'base64url'));

  function describe({ filename, mimeType, content }: Attachment): string {
    const [name, bytes] = [oneLine(filename ?? '', 200) || 'attachment', Buffer.from(content as ArrayBuffer)];
    const where = args.save_attachments ? history.saveFile(turn.conversation, name, bytes).path : name;
    return `${where} (${oneLine(mimeType, 100)}, ${plural(bytes.length, 'byte')})`;
  }

  const unlisted = mail.attachments.length - MAX_LISTED_ATTACHMENTS;
  const head = formatFields({
    Id: `${id} (thread ${threadId})`,
    From: people(mail.from && [mail.from]),
    'Reply-To': people(mail.replyTo),
    To: people(mail.to),
    Cc: people(mail.cc),
    Date: oneLine(mail.headers.find(({ key }) => key === 'date')?.value ?? '', 100),
    Subject: oneLine(mail.subject ?? '', 1000),
    Attachments: mail.attachments.slice(0, MAX_LISTED_ATTACHMENTS).map(describe).join(', '),
    'Further attachments': unlisted > 0 && String(unlisted),
  });
  const body = mail.text?.trim() || htmlToText(mail.html ?? '', AS_TEXT);
  // The model may have written what is in the owner's own mail, so only a received one vouches for its links.
  if (!labelIds.some((label) => label === 'SENT' || label === 'DRAFT'))
    await ctx.use('policy').showed(call, body.match(LINK) ?? []);
  return `${head}\n\n${body}`;
}

function people(addresses: Address[] = []): string {
  return oneLine(formatMailboxes(addresses.flatMap((address) => address.group ?? address)), 4000);
}
