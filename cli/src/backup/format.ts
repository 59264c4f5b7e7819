// A backup is a gzipped tar of `home/`, which holds folders and regular files only, and then `backup.json`.
// That comes last, so a backup that has it is whole.

export const FORMAT = 1;
export const HOME = 'home';
export const INDEX = 'backup.json';

export interface BackupIndex {
  format: number;
  /** The version of claw that made it. */
  claw: string;
  madeAt: string;
  /** Where the home was. */
  home: string;
  secrets: boolean;
  /** Each symbolic link, by its path in the home, to its target. */
  links: Record<string, string>;
}

/** Paths in the home that are as good as a password. */
export const SECRET_PATHS = ['secrets.env', 'state/plugins/*/secret'];

/** A new name for the folder in the home that keeps what a restore or a repair replaces. */
export function replacedName(): string {
  return `.replaced-${new Date().toISOString().replaceAll(':', '-')}`;
}
