import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { channelContract, type ChannelDriver, inlinePlugin, tempDir } from '@claw/core/testing';
import start from '../src/index.ts';
import manifest from '../src/manifest.ts';

// The driver plays a person on the platform.
function driver(): ChannelDriver {
  const folder = tempDir();
  const [incoming, outgoing] = [join(folder, 'in'), join(folder, 'out')];
  mkdirSync(incoming);
  let count = 0;
  return {
    plugins: [inlinePlugin('my-plugin', manifest, start)],
    settings: { folder },
    redelivers: true,
    say: (text) => writeFileSync(join(incoming, `${++count}.txt`), text),
    texts: () =>
      readdirSync(outgoing)
        .toSorted()
        .map((name) => readFileSync(join(outgoing, name), 'utf8').trimEnd()),
  };
}

// For a platform with groups, files, buttons or refusals, add those to the driver and drop `textOnly`.
channelContract('my-plugin', driver, { textOnly: true });
