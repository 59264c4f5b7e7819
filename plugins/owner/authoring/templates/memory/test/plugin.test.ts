import { inlinePlugin, memoryContract } from '@claw/core/testing';
import start from '../src/index.ts';
import manifest from '../src/manifest.ts';

memoryContract('my-plugin', () => ({ plugins: [inlinePlugin('my-plugin', manifest, start)] }));
