import { schedulerContract } from '@claw/core/testing';
import { bundledPlugin } from '../../../../test/support/plugins.ts';

schedulerContract('bundled', () => [bundledPlugin('scheduler')]);
