const TOKEN =
  /[*_`]{0,3}(?<![\p{L}\d])(?<![\p{L}\d]_)(?:HEARTBEAT\\?_OK|NO\\?_REPLY)(?!_?[\p{L}\d]|@)[*_`]{0,3}[.!]?/gu;
/** Words that only say that there is nothing to say. Any others may be news, so they are sent. */
const SMALL_TALK = new RegExp(
  String.raw`\b(?:${[
    '(?:all|everything)(?: is| looks)? (?:clear|fine|good|ok|quiet|well)',
    'nothing(?: new| urgent| else)?(?: to (?:report|do|say)| needs (?:your )?attention)?',
    'no (?:news|updates|changes|issues|alerts|action needed)',
    '(?:for|right) now|so|and',
  ].join('|')})\b|[✅👍]`,
  'giu',
);

/** What a person should hear of a reply that nobody asked for. It never holds HEARTBEAT_OK or NO_REPLY. */
export function stripSilenceToken(reply: string): string {
  const rest = reply.replaceAll(TOKEN, '');
  if (rest === reply) return reply;
  return /[\p{L}\p{N}\p{Extended_Pictographic}]/u.test(rest.replaceAll(SMALL_TALK, '')) ? rest.trim() : '';
}
