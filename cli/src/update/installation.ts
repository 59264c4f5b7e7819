/** A new version, built apart from the one in use. */
export interface PreparedUpdate {
  dir: string;
  /** Where it is from, and what is new in it. */
  description: string;
  /** Puts it in the place of the one in use, which `rollBack` can bring back. */
  apply(): Promise<void>;
}

/** The way in which this copy of claw was installed. */
export interface Installation {
  /** The folder in which to make room for a candidate. */
  scratchIn: string;
  /** Builds the newest version in `scratch`, or returns nothing if that is the one in use. */
  prepare(
    scratch: string,
    source: string | undefined,
    say: (step: string) => void,
  ): Promise<PreparedUpdate | undefined>;
  canRollBack(): Promise<boolean>;
  rollBack(): Promise<void>;
}
