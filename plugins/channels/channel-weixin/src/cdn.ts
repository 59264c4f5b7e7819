import { createCipheriv, createDecipheriv, hash, randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileTooLarge, MAX_FILE_BYTES } from '@claw/core/lib/attachments';
import { fetchBytes, NetworkError } from '@claw/core/lib/http';
import { type Api, WeixinError } from './api.ts';

const BLOCK_BYTES = 16;
const CIPHER = 'aes-128-ecb';
const MAX_TRANSFER_MS = 120_000;
const MAX_DOWNLOAD_ATTEMPTS = 3;

/** Where an encrypted file lies, and its key. */
export interface Media {
  encrypt_query_param?: string;
  aes_key?: string;
  encrypt_type?: number;
  full_url?: string;
}

/** Weixin's file server. It never gets the bot's token, and no redirect is followed. */
export class Cdn {
  readonly #api: Api;
  readonly #root: string;

  constructor(api: Api, root: string) {
    this.#api = api;
    this.#root = root.replace(/\/+$/, '');
  }

  /** A picture may bring its key apart from its media. A file without any key is not encrypted. */
  async download(media: Media, hexKey?: string): Promise<Uint8Array> {
    const bytes = await this.#fetch(this.#address(media.full_url, 'download', media.encrypt_query_param));
    if (!hexKey && !media.aes_key) return bytes;
    try {
      const decipher = createDecipheriv(
        CIPHER,
        hexKey ? Buffer.from(hexKey, 'hex') : keyOf(media.aes_key!),
        null,
      );
      return Buffer.concat([decipher.update(bytes), decipher.final()]);
    } catch {
      throw new Error('It could not be decrypted. Send it again.');
    }
  }

  /** `size` is that of the encrypted file. */
  async upload(bytes: Buffer, mediaType: number, user: string): Promise<{ media: Media; size: number }> {
    const key = randomBytes(BLOCK_BYTES);
    const encipher = createCipheriv(CIPHER, key, null);
    const body = Buffer.concat([encipher.update(bytes), encipher.final()]);
    const [aeskey, filekey] = [key.toString('hex'), randomBytes(16).toString('hex')];

    const slot = await this.#api.post<{ upload_full_url?: string; upload_param?: string }>('getuploadurl', {
      filekey,
      aeskey,
      media_type: mediaType,
      to_user_id: user,
      rawsize: bytes.length,
      rawfilemd5: hash('md5', bytes),
      filesize: body.length,
      no_need_thumb: true,
    });
    const url = this.#address(slot.upload_full_url, 'upload', slot.upload_param, { filekey });
    const request = { method: 'POST', headers: { 'Content-Type': 'application/octet-stream' }, body };
    const { status, headers } = await fetchBytes(url, {
      ...request,
      timeoutMs: MAX_TRANSFER_MS,
      maxBytes: MAX_FILE_BYTES,
    });
    const param = headers['x-encrypted-param'];
    if (status !== 200 || typeof param !== 'string') throw new WeixinError('the upload', status);
    return {
      media: { encrypt_query_param: param, aes_key: btoa(aeskey), encrypt_type: 1 },
      size: body.length,
    };
  }

  async #fetch(url: URL, attempt = 1): Promise<Buffer> {
    try {
      const { status, bytes } = await fetchBytes(url, {
        timeoutMs: MAX_TRANSFER_MS,
        maxBytes: MAX_FILE_BYTES + BLOCK_BYTES,
      });
      if (status !== 200) throw new WeixinError('the download', status);
      return bytes;
    } catch (error) {
      if (error instanceof NetworkError && error.code === 'TOO_LARGE') throw fileTooLarge();
      const passing = error instanceof NetworkError || (error instanceof WeixinError && error.code >= 500);
      if (!passing || attempt === MAX_DOWNLOAD_ATTEMPTS) throw error;
      await sleep(attempt * 250);
      return this.#fetch(url, attempt + 1);
    }
  }

  /** An address in a message is followed only to Weixin's own servers. */
  #address(given = '', action: string, param?: string, more: Record<string, string> = {}): URL {
    const url = URL.parse(given);
    const tencent = url?.protocol === 'https:' && /\.(weixin\.qq\.com|qpic\.cn)$/.test(url.host);
    if (url && (tencent || url.origin === new URL(this.#root).origin)) return url;
    if (!param) throw new Error('Weixin gave no address for it on its own servers.');
    return new URL(
      `${this.#root}/${action}?${new URLSearchParams({ encrypted_query_param: param, ...more }).toString()}`,
    );
  }
}

/** The key is Base64 of its bytes, or of their hexadecimal digits. */
function keyOf(base64: string): Buffer {
  const decoded = Buffer.from(base64, 'base64');
  return decoded.length === BLOCK_BYTES ? decoded : Buffer.from(decoded.toString(), 'hex');
}
