export { isShowable } from '@claw/core/lib';
