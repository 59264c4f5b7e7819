import { memoryContract } from '@claw/core/testing';
import { bundledPlugin } from '../../../../test/support/plugins.ts';

memoryContract('the bundled memory', () => ({
  plugins: ['store', 'history', 'outbox', 'policy', 'memory'].map((name) => bundledPlugin(name)),
}));
