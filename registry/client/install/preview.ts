import type { Source } from '../sources/types.ts';
import { explainFailure } from './dialog.ts';
import type { Installer } from './installer.ts';
import type { Proposal } from './proposal.ts';
import { describeProposal } from './review.ts';

/** A package that is not installed, as `info` shows it. */
export interface PackagePreview extends Pick<
  Proposal,
  'name' | 'version' | 'digest' | 'signature' | 'scan' | 'abilities'
> {
  description: string;
  source: Source;
  /** What an install would show before it asks. */
  review: string;
}

export async function preview(spec: string, source: Source, installer: Installer): Promise<PackagePreview> {
  const proposal = await explainFailure(spec, 'shown', () => installer.propose(source));
  const { name, version, digest, signature, scan, abilities } = proposal;
  const { description } = proposal.metadata;
  return {
    name,
    version,
    description,
    source,
    digest,
    signature,
    scan,
    abilities,
    review: describeProposal(proposal),
  };
}
