import { inlinePlugin, schedulerContract } from '@claw/core/testing';
import start from '../src/index.ts';
import manifest from '../src/manifest.ts';

schedulerContract('my-plugin', () => [inlinePlugin('my-plugin', manifest, start)]);
