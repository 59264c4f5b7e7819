const HOME = '$CLAW_HOME';
/** JSON reads this as the same characters, so a text that holds them itself comes back as it was written. */
const LITERAL_HOME = String.raw`\u0024CLAW_HOME`;

/** Puts `$CLAW_HOME` in the place of the home's path in JSON, and back. */
export class HomePaths {
  /** The home as JSON spells it. */
  readonly #home: string;
  readonly #mentions: RegExp;

  constructor(home: string) {
    this.#home = JSON.stringify(home).slice(1, -1);
    const path = RegExp.escape(this.#home);
    // A quote inside a string follows a backslash, so one that follows any of these opens a string.
    const opensString = String.raw`(?<=(?:^|[:,[{])")${path}(?=[/"])`;
    // claw's own notes name attachments and long outputs in the middle of a text.
    const namesKeptFile = `${path}(?=/files/)`;
    this.#mentions = new RegExp(`${opensString}|${namesKeptFile}`, 'g');
  }

  makeRelative(json: string): string {
    const escaped = json.replaceAll(HOME, LITERAL_HOME);
    return json.includes(this.#home) ? escaped.replaceAll(this.#mentions, () => HOME) : escaped;
  }

  makeAbsolute(json: string): string {
    return json.replaceAll(HOME, () => this.#home);
  }
}
