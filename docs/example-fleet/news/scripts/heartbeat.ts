// Says whether there is any news to pick from.
import { readFileSync } from 'node:fs';
import { main, own } from '../../shared/script.ts';

main(() => {
  const { length } = JSON.parse(readFileSync(own('headlines.json'), 'utf8'));
  return length > 0 ? { headlines: length } : { status: 'degraded', alert: 'There are no headlines.' };
});
