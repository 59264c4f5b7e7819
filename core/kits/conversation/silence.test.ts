import { expect, test } from 'vitest';
import { stripSilenceToken } from './silence.ts';

test.each([
  ['```\nHEARTBEAT_OK\n```', ''],
  ['✅ Nothing needs your attention right now. NO_REPLY', ''],
  ['The disk is 99% full. HEARTBEAT_OK', 'The disk is 99% full.'],
  ['HEARTBEAT_OK\nNot all is well', 'Not all is well'],
  ['磁盘已满 HEARTBEAT_OK', '磁盘已满'],
  ['NO_REPLY@bank.example wrote', 'NO_REPLY@bank.example wrote'],
])('of %j a person hears %j', (reply, heard) => {
  expect(stripSilenceToken(reply)).toBe(heard);
});
