import { styleText } from 'node:util';
import type { EditorTheme, MarkdownTheme } from '@earendil-works/pi-tui';

export type Style = (text: string) => string;

// Only the terminal's own sixteen colours, so that any scheme suits them. `styleText` heeds NO_COLOR.
function style(format: Parameters<typeof styleText>[0]): Style {
  return (text) => styleText(format, text);
}

export const plain: Style = (text) => text;
export const dim = style('dim');
export const bold = style('bold');
export const accent = style('cyan');
export const good = style('green');
export const bad = style('red');
export const notable = style('yellow');

export const markdownTheme: MarkdownTheme = {
  heading: style(['bold', 'cyan']),
  link: accent,
  linkUrl: dim,
  // A link's text must not hide where it leads.
  showLinkUrls: true,
  code: notable,
  codeBlock: plain,
  codeBlockBorder: dim,
  quote: dim,
  quoteBorder: dim,
  hr: dim,
  listBullet: accent,
  bold,
  italic: style('italic'),
  strikethrough: style('strikethrough'),
  underline: style('underline'),
};

export const editorTheme: EditorTheme = {
  borderColor: dim,
  selectList: {
    selectedPrefix: accent,
    selectedText: accent,
    description: dim,
    scrollInfo: dim,
    noMatch: dim,
  },
};
