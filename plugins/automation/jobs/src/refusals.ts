// A job that an agent made cannot ask for more while it runs. So the owner is told what it lacked, and how to give it.
import type { Grant, Limits, Policy } from '@claw/core';
import { isInside, oneLine, shellQuote } from '@claw/core/lib';
import { grantCommand, hostCovers } from '@claw/core/lib/rights';
import type { Job } from './contract.ts';
import type { Entry, Refusal } from './entry.ts';

/** The kinds of grant that a job's limits can take in. */
const WIDENING_KINDS: Grant['kind'][] = ['folder', 'read', 'host'];

export function isGranted(policy: Policy, agent: string, wanted: Grant): boolean {
  return policy.grants(agent).some(({ kind, value }) => {
    if (kind === 'host') return wanted.kind === 'host' && hostCovers(value, wanted.value);
    if (kind === 'folder' && wanted.kind === 'read') return isInside(value, wanted.value);
    if (kind !== wanted.kind) return false;
    return kind === 'folder' || kind === 'read' ? isInside(value, wanted.value) : value === wanted.value;
  });
}

export function isSameRefusal(a: Refusal, b: Refusal): boolean {
  return a.grant && b.grant
    ? a.grant.kind === b.grant.kind && a.grant.value === b.grant.value
    : a.action === b.action;
}

/** A line for each, with its fix. */
export function describeRefusals(job: Pick<Job, 'id' | 'agent'>, refusals: Refusal[] = []): string {
  const lines = refusals.map(({ action, grant, wasGranted }) => {
    const refused = `It was not allowed to ${oneLine(action, 300)}.`;
    if (!grant || (wasGranted && !WIDENING_KINDS.includes(grant.kind))) return refused;
    const fix = wasGranted
      ? `claw job edit ${job.id} --${grant.kind} ${shellQuote(grant.value)}`
      : grantCommand(job.agent, grant);
    return `${refused} To allow that: \`${fix}\``;
  });
  return lines.join('\n');
}

/** Adds to a job's limits what the owner was told to grant for it, and has. No other later grant reaches it. */
export function withNewGrants(policy: Policy, entry: Entry): Entry {
  const { job, refusals = [] } = entry;
  if (!job.rights?.limits || job.source) return entry;
  const met = refusals.filter(
    ({ grant, wasGranted }) => grant && !wasGranted && isGranted(policy, job.agent, grant),
  );
  if (met.length === 0) return entry;
  const limits = met.reduce((wider, { grant }) => widen(wider, grant!), job.rights.limits);
  const left = refusals.filter((refusal) => !met.includes(refusal));
  return { ...entry, job: { ...job, rights: { ...job.rights, limits } }, refusals: left };
}

/** A key that is absent sets no limit, and so stays absent. */
function widen(limits: Limits, { kind, value }: Grant): Limits {
  const { folders, hosts, ports } = limits;
  if (kind === 'host') return { ...limits, hosts: hosts && [...hosts, value] };
  if (kind === 'port') return { ...limits, ports: ports && [...ports, Number(value)] };
  if (kind !== 'folder' && kind !== 'read') return limits;
  const others = folders?.filter(({ path }) => path !== value);
  return { ...limits, folders: others && [...others, { path: value, write: kind === 'folder' }] };
}
