const PATTERN = new RegExp(
  [
    /^[ \t>]*(?:(?:[-+*]|\d+[.)]) +)?(?<fence>`{3,}(?=[^`\n]*$)|~{3,}(?!~)).*(?:[^]*?^[ \t>]*\k<fence>[`~]*[ \t]*$|[^]*)/,
    /(?<!`)(?<ticks>`+)(?!`).+?(?<!`)\k<ticks>(?!`)/,
    /\\./,
    /(?<!(?<!\\)!)(?<image>!+)(?=\[(?:[^[\]]|\[[^[\]]*\])*\][([])/,
    /^(?<heading>#{5,6})(?= )/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gm',
);

/**
 * Weixin renders Markdown itself, but not images or headings below the fourth level. Those become links and
 * fourth-level headings. Code stays as it is, and the text never grows.
 */
export function toWeixin(markdown: string): string {
  return markdown.replaceAll(PATTERN, (found, _fence, _ticks, image?: string, heading?: string) => {
    if (image) return '';
    return heading ? '####' : found;
  });
}
