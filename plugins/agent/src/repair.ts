export { OUTCOME_UNKNOWN } from '@claw/core/lib';
