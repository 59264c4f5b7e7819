// Says whether this agent can do its work. Each deploy runs it, and so does `claw fleet health`.
import { accessSync, constants } from 'node:fs';

const workspace = process.env.CLAW_WORKSPACE ?? '.';

try {
  accessSync(workspace, constants.W_OK);
  console.log(JSON.stringify({ status: 'ok' }));
} catch (error) {
  console.log(JSON.stringify({ status: 'error', error: String(error) }));
}
