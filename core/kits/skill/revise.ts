import { Document, isMap } from 'yaml';
import { writeYaml } from '../formats/yaml.ts';
import { parseBlock, readFrontmatter } from './frontmatter.ts';

/** A SKILL.md with this content. The other keys and the comments of the earlier text, if any, are kept. */
export function reviseSkill(
  earlier: string,
  content: { name: string; description: string; body: string },
): string {
  const { block, fields } = readFrontmatter(earlier);
  const parsed = parseBlock(block, 'core');
  const document: Document =
    parsed.errors.length === 0 && isMap(parsed.contents) ? parsed : new Document(fields);
  // New nodes, since the old ones may have a tag or a comment that would change the text.
  document.set('name', document.createNode(content.name));
  document.set('description', document.createNode(content.description));
  // Models often send a whole file where only the instructions were asked for.
  const given = readFrontmatter(content.body);
  const body =
    given.fields.name && content.body.trimStart().startsWith('---') ? given.body : content.body.trim();
  return `---\n${writeYaml(document)}---\n\n${body}\n`;
}
