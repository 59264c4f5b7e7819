import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Chromium refuses this port as unsafe, before it tries to connect. */
const NOWHERE = 'https://nowhere.invalid:1';

/** On top of Playwright's, which turn off most of Chromium's own traffic. */
export const SWITCHES = [
  // The proxy resolves names and carries only TCP, so all else would be a way round it.
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  '--disable-quic',
  '--webrtc-ip-handling-policy=disable_non_proxied_udp',
  // It would tell Google of every form that it sees, and ask who is signed in there.
  `--autofill-server-url=${NOWHERE}`,
  `--gaia-url=${NOWHERE}`,
  `--disk-cache-size=${50 * 2 ** 20}`,
];

export const BY_HAND = [
  // Some sign-in pages turn away a browser that says a program drives it, and here none does.
  '--disable-blink-features=AutomationControlled',
  // It hides a bar that warns of these switches.
  '--test-type',
];

const PREFERENCES = {
  // The model cannot read Chromium's viewer, so a PDF is downloaded.
  plugins: { always_open_pdf_externally: true },
  // The rest turn off services that call Google, and the password manager, which would keep what is typed.
  alternate_error_pages: { enabled: false },
  autofill: { credit_card_enabled: false, profile_enabled: false },
  browser: { enable_spellchecking: false },
  credentials_enable_service: false,
  net: { network_prediction_options: 2 },
  profile: { password_manager_leak_detection: false },
  safebrowsing: { enabled: false },
  search: { suggest_enabled: false },
  signin: { allowed_on_next_startup: false },
  translate: { enabled: false },
};

export function writePreferences(userData: string): void {
  mkdirSync(join(userData, 'Default'), { recursive: true });
  writeFileSync(join(userData, 'Default/Preferences'), JSON.stringify(PREFERENCES));
}
