import { codeOf, isInputRefused } from '@claw/core/lib';
import { HTTPException } from 'hono/http-exception';

export function badRequest(message: string): HTTPException {
  return new HTTPException(400, { message });
}

/** Anything but a refusal is the gateway's own fault. */
export function statusOf(error: unknown): HTTPException['status'] {
  if (error instanceof HTTPException) return error.status;
  const isOperationRefused = ['OPERATION_REFUSED', 'INVALID_INPUT'].includes(codeOf(error) ?? '');
  return isOperationRefused || isInputRefused(error) ? 400 : 500;
}
