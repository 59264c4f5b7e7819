import { type BinaryNode, cleanMessage, decodeMessageNode, DEFAULT_CONNECTION_CONFIG } from 'baileys';
import { proto, unpadRandomMax16 } from 'baileys';
import type { AuthenticationCreds, SignalKeyStoreWithTransaction, SocketConfig, WAMessage } from 'baileys';
import { holding } from './device-store.ts';

/**
 * baileys decrypts a message, which spends its key, then acknowledges it, and only later announces it. So a
 * message is held from inside its decryption, in the commit that spends the key. Before that commit WhatsApp
 * delivers it again and it can still be read; after it the device's store has it.
 */
export class DecryptionHook {
  readonly #stanzas = new WeakMap<Uint8Array, BinaryNode>();
  readonly #creds: AuthenticationCreds;
  readonly #wanted: (message: WAMessage) => boolean;

  constructor(creds: AuthenticationCreds, wanted: (message: WAMessage) => boolean) {
    this.#creds = creds;
    this.#wanted = wanted;
  }

  /** Decryption is given only the ciphertext, so the stanza around it is noted as it arrives. */
  readonly note = (stanza: BinaryNode): void => {
    for (const { content } of Array.isArray(stanza.content) ? stanza.content : [])
      if (content instanceof Uint8Array) this.#stanzas.set(content, stanza);
  };

  readonly repository: SocketConfig['makeSignalRepository'] = (auth, ...rest) => {
    const signal = DEFAULT_CONNECTION_CONFIG.makeSignalRepository(auth, ...rest);
    const keys = auth.keys as SignalKeyStoreWithTransaction;
    // baileys' own transaction, under the same lock, joins this one.
    const held = (
      lock: string,
      ciphertext: Uint8Array,
      decrypt: () => Promise<Uint8Array>,
    ): Promise<Uint8Array> =>
      keys.transaction(async () => {
        const plaintext = await decrypt();
        const message = this.#read(this.#stanzas.get(ciphertext)!, plaintext);
        if (this.#wanted(message)) await keys.set(holding(message));
        return plaintext;
      }, lock);
    return {
      ...signal,
      decryptMessage: (given) => held(given.jid, given.ciphertext, () => signal.decryptMessage(given)),
      decryptGroupMessage: (given) => held(given.group, given.msg, () => signal.decryptGroupMessage(given)),
    };
  };

  #read(stanza: BinaryNode, plaintext: Uint8Array): WAMessage {
    const { id, lid = '' } = this.#creds.me!;
    const content = proto.Message.decode(unpadRandomMax16(plaintext));
    const { fullMessage } = decodeMessageNode(stanza, id, lid);
    fullMessage.message = content.deviceSentMessage?.message ?? content;
    cleanMessage(fullMessage, id, lid);
    return fullMessage;
  }
}
