/** A whole number with more digits than JavaScript holds. `JSON.stringify` writes them all. */
export interface LongNumber {
  rawJSON: string;
}

const RawJSON = JSON as typeof JSON & {
  rawJSON(text: string): LongNumber;
  isRawJSON(value: unknown): boolean;
};

/** For a reviver of `JSON.parse`: the value, or a `LongNumber` where that has lost digits. */
export function keepingDigits(value: unknown, { source = '' }: { source?: string } = {}): unknown {
  return /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? RawJSON.rawJSON(source) : value;
}

export function isLongNumber(value: unknown): value is LongNumber {
  return RawJSON.isRawJSON(value);
}
