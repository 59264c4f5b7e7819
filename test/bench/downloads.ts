// What it costs that the sandbox's proxy opens TLS: the same work toward a read-only host and a granted one.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { npmRegistry } from '../fakes/code-hosts.ts';
import { homeWithModel } from '../support/home.ts';
import { callTools } from '../support/script.ts';
import { startStandIns } from '../support/stand-ins.ts';

const [RUNS, MEBIBYTES, REQUESTS, PACKAGES] = [3, 500, 1000, 150];
const TICKS_PER_SECOND = 100;

test.each(['read-only', 'granted'])('toward %s hosts', { timeout: 900_000 }, async (access) => {
  const { home, model } = await homeWithModel();
  const names = Array.from({ length: PACKAGES }, (_, at) => `package-${at}`);
  const large = Array(MEBIBYTES).fill(Buffer.alloc(2 ** 20));
  const sites = {
    'github.com': ({ url }) => (url.pathname === '/large' ? new Response(ReadableStream.from(large)) : 'ok'),
    'registry.npmjs.org': (await npmRegistry(names)).site,
  };
  await startStandIns(sites, { home });
  if (access === 'granted')
    for (const host of Object.keys(sites)) await home.run('grant', 'add', '--host', host);
  const { pid } = (await home.gateway()).process;
  const cpu = () => {
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
    return (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND;
  };
  const work = {
    'one request': 'curl -sf https://github.com/',
    [`${MEBIBYTES} MiB`]: 'curl -sf https://github.com/large',
    [`${REQUESTS} requests in turn`]: `curl -sf 'https://github.com/[1-${REQUESTS}]'`,
    [`npm install of ${PACKAGES} packages`]: `cd $(mktemp -d) && echo {} > package.json && npm install --cache cache ${names.join(' ')}`,
  };

  for (const [name, command] of Object.entries(work)) {
    const runs = [];
    for (let run = 0; run < RUNS; run++) {
      const before = cpu();
      const [seconds] = await callTools(home, model, [
        'shell',
        { command: `TIMEFORMAT=%R; time (${command} >/dev/null)` },
      ]);
      expect(seconds).toMatch(/^[\d.]+$/);
      runs.push({ wall: Number(seconds), cpu: cpu() - before });
    }
    const median = (key) =>
      runs
        .map((run) => run[key])
        .toSorted((a, b) => a - b)
        [RUNS >> 1].toFixed(2);
    const peak = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) >> 10;
    process.stdout.write(
      `${access}, ${name}: ${median('wall')} s, gateway CPU ${median('cpu')} s, peak ${peak} MiB\n`,
    );
  }
});
