export { OUTCOME_UNKNOWN, repair, resultsAfter, unknownResult } from '@claw/core/lib';
