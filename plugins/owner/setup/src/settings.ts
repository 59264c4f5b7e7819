import type { Schema, TerminalContext } from '@claw/core';
import type manifest from './manifest.ts';

export type SetupContext = TerminalContext<typeof manifest>;

export interface Field {
  type?: string;
  description?: string;
  default?: unknown;
}

/** What set-up reads of a provider's or a channel's settings schema. */
export function fieldsOf(settings: Schema = {}): { fields: Record<string, Field>; required: string[] } {
  const { properties = {}, required = [] } = settings as {
    properties?: Record<string, Field>;
    required?: string[];
  };
  return { fields: properties, required };
}
