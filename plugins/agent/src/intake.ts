export { isShowable, messageFor } from '@claw/core/lib';
