import { userInfo } from 'node:os';

/** The name of the user that claw runs as, or its id where it has no account, as in many containers. */
export function userName(): string {
  try {
    return userInfo().username;
  } catch {
    return String(process.getuid!());
  }
}
