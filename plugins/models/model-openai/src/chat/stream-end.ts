/**
 * Tells whether a stream's end is still to come. Only its bytes can, since the library adds a missing
 * `finish_reason` and drops `[DONE]`.
 */
export class StreamEnd {
  /** There has been a `finish_reason` field and no `[DONE]` yet, so the server is one that marks the end. */
  isDue = false;
  #tail = '';

  see(bytes: Buffer): void {
    this.#tail = this.#tail.slice(-32) + bytes.toString('latin1');
    if (/\ndata: ?\[DONE\]/.test(this.#tail)) this.isDue = false;
    else if (this.#tail.includes('"finish_reason"')) this.isDue = true;
  }
}
