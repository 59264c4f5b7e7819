export { type Feed, type FeedEntry, parseFeed, resolveLink } from './feed.ts';
export { htmlToText } from './html.ts';
