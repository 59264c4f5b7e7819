// WhatsApp as baileys' socket shows it. Stanzas are decoded, and messages built, by baileys' own code.
import { EventEmitter } from 'node:events';
import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { decodeMessageNode, generateWAMessage, jidDecode, proto } from 'baileys';

export const ME = { id: '14155550100:7@s.whatsapp.net', lid: '9001:7@lid' };
export const [SELF, ANN, TEAM] = [
  '14155550100@s.whatsapp.net',
  '14155550123@s.whatsapp.net',
  '120363001@g.us',
];
/** A stanza's attributes for what the account's owner writes on their phone. */
export const fromPhone = (recipient = SELF) => ({ from: SELF, recipient });
export const boom = (message, statusCode = 500) =>
  Object.assign(new Error(message), { output: { statusCode } });

export class FakeWhatsApp {
  sockets = [];
  sent = [];
  /** The phone numbers that baileys has learnt for LIDs. */
  phones = new Map();
  /** What happens to the next send: an error to throw, the attributes of its ack, or `lose`. */
  nextSend;
  scans = true;
  #waiting = [];
  #media = new Map();
  #count = 0;

  get socket() {
    return this.sockets.findLast(({ state }) => state === 'open');
  }

  texts = () => this.sent.flatMap(({ message }) => message.extendedTextMessage?.text ?? []);

  open = (config) => {
    const { creds } = config.auth;
    const socket = {
      config,
      state: 'connecting',
      ev: new EventEmitter(),
      ws: new EventEmitter(),
      get user() {
        return creds.me;
      },
      signalRepository: { lidMapping: { getPNForLID: async (lid) => this.phones.get(lid) ?? null } },
      async end(error) {
        if (socket.state === 'closed') return;
        socket.state = 'closed';
        socket.ev.emit('connection.update', { connection: 'close', lastDisconnect: { error } });
      },
      sendMessage: (...args) => this.#send(socket, ...args),
      sendPresenceUpdate: async () => {},
    };
    this.sockets.push(socket);
    queueMicrotask(() => (creds.me ? this.#admit(socket) : this.#pair(socket)));
    return socket;
  };

  download = async ({ directPath, url }, _type, { host }) => {
    if (url || host !== 'mmg.whatsapp.net') throw new Error('That is not the media server.');
    return Readable.from([this.#media.get(directPath)]);
  };

  /** Delivers a message once, now or else at the next connection. */
  say(content, attrs = {}) {
    const t = String(Math.floor(Date.now() / 1000));
    const stanza = {
      tag: 'message',
      attrs: { id: `3A${++this.#count}`, from: ANN, notify: 'Ann', t, ...attrs },
    };
    const { fullMessage } = decodeMessageNode(stanza, ME.id, ME.lid);
    const body = typeof content === 'string' ? { conversation: content } : content;
    fullMessage.message = proto.Message.decode(proto.Message.encode(body).finish());
    if (this.socket) this.socket.ev.emit('messages.upsert', { type: 'notify', messages: [fullMessage] });
    else this.#waiting.push(fullMessage);
  }

  upload(bytes) {
    const directPath = `/v/${++this.#count}`;
    this.#media.set(directPath, Buffer.from(bytes));
    return { directPath, url: 'https://elsewhere.invalid/x', mediaKey: Buffer.alloc(32) };
  }

  #pair({ ev, end }) {
    ev.emit('connection.update', { qr: '2@ref,noise,identity,secret' });
    if (!this.scans) return end(boom('QR refs attempts ended', 408));
    ev.emit('creds.update', { me: ME });
    return end(boom('Stream Errored (restart required)', 515));
  }

  #admit(socket) {
    socket.state = 'open';
    socket.ev.emit('connection.update', { connection: 'open' });
    socket.ev.emit('messages.upsert', { type: 'append', messages: this.#waiting.splice(0) });
  }

  async #send(socket, jid, content, options) {
    const fate = this.nextSend;
    this.nextSend = undefined;
    if (socket.state !== 'open') throw boom('Connection Closed', 428);
    if (fate instanceof Error) throw fate;
    if (!jidDecode(jid)?.user || content.text?.trim() === '') throw boom('bad-request');
    if (content.text && content.linkPreview !== null) throw boom('A preview would be fetched.');

    let uploaded;
    const upload = async (path) => ((uploaded = readFileSync(path)), { directPath: '/v/up' });
    const message = await generateWAMessage(jid, content, { ...options, userJid: ME.id, upload });
    if (content.document && !uploaded) throw boom('Nothing was uploaded.');
    if (!fate?.error) this.sent.push({ ...message, bytes: content.document });
    if (fate === 'lose') await socket.end(boom('Connection was lost', 408));
    else socket.ws.emit(`TAG:${message.key.id}`, { tag: 'ack', attrs: { id: message.key.id, ...fate } });
    return message;
  }
}
