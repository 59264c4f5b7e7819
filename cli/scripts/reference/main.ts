// Writes the manual's reference pages from the built plugins and the source. With --check it only compares.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '@claw/core/lib';
import { INSTALL_DIR } from '../../src/install.ts';
import { commandsPage } from './commands.ts';
import { limitsPage } from './limits.ts';
import { settingsPage } from './settings.ts';

const pages = { commands: commandsPage(), settings: settingsPage(), limits: limitsPage() };

for (const [name, blocks] of Object.entries(pages)) {
  const [file, text] = [join(INSTALL_DIR, `docs/${name}.md`), `${blocks.join('\n\n')}\n`];
  if (!process.argv.includes('--check')) writeFileSync(file, text);
  else if (readText(file) !== text) throw new Error(`docs/${name}.md is out of date. Run: npm run docs`);
}
