// WhatsApp names a person by a phone number, or by a LID that hides it. Claw uses the number wherever it is known.
import { type Contact, isLidUser, isPnUser, jidDecode, jidNormalizedUser, type WASocket } from 'baileys';

export function isMe(jid: string | null | undefined, me: Contact): boolean {
  return !!jid && [me.id, me.lid].some((own) => own && jidNormalizedUser(own) === jidNormalizedUser(jid));
}

/** `other` is the same person's second address, where the message gave one. */
export async function byPhone(jid: string, other: string | undefined, socket: WASocket): Promise<string> {
  if (!isLidUser(jid)) return jidNormalizedUser(jid);
  const phone = isPnUser(other) ? other : await socket.signalRepository.lidMapping.getPNForLID(jid);
  return jidNormalizedUser(phone ?? jid);
}

/** The id that `claw pair` takes. */
export function personId(jid: string): string {
  return isPnUser(jid) ? `+${jidDecode(jid)!.user}` : jid;
}
