import { defineManifest, flag, perAgent, secretName, T, text } from '@claw/core/manifest';

const list = (description: string): T.TOptional<T.TArray<T.TString>> =>
  T.Optional(T.Array(T.String(), { description, maxItems: 100 }));
const limit = (fallback: number, maximum: number): T.TInteger =>
  T.Integer({ minimum: 1, maximum, default: fallback });
const id = T.String({ pattern: '^[\\w-]+$' });

const gmail = { ifConfigured: 'google.gmail', emoji: '📧' };
const letter = T.Object({
  to: list('Addresses, as ann@example.com or Ann <ann@example.com>. In a reply the default is the sender'),
  cc: list('Addresses'),
  bcc: list('Addresses'),
  subject: text('In a reply, leave it out'),
  body: T.String({ description: 'Plain text', maxLength: 20_000 }),
  reply_to: T.Optional(T.String({ ...id, description: 'The id of the message that this answers' })),
  attachments: list('Paths of files'),
});

const calendar = { ifConfigured: 'google.calendar', emoji: '📅' };
const which = { calendar: text("A calendar's id. The default is the owner's own") };
const START = "2027-01-31T09:30 on the owner's clock or with an offset, or 2027-01-31 for all day";
const details = {
  end: text('As start. For all day, the last day'),
  time_zone: text("An IANA zone for start and end, if not the owner's"),
  location: T.Optional(T.String()),
  description: T.Optional(T.String({ maxLength: 8000 })),
  ...which,
};

export default defineManifest({
  api: '^1.0.0',
  secrets: ['CLAW_GOOGLE_*'],
  requires: { host: '^1', policy: '^1', history: '^1' },
  config: T.Object({
    ...perAgent({ timeZone: T.Optional(T.String()) }),
    google: T.Optional(
      T.Object({
        account: text('The address that is signed in'),
        clientId: text('Of your Desktop OAuth client'),
        clientSecretEnv: T.Optional(secretName("The secret that holds the client's secret")),
        refreshTokenEnv: T.Optional(secretName('The secret that holds the sign-in')),
        gmail: flag('Offer the Gmail tools'),
        calendar: flag('Offer the Calendar tools'),
        apiRoot: text("One server in place of Google's, such as a proxy"),
      }),
    ),
  }),
  contributes: {
    checks: { google: {} },
    tools: {
      gmail_search: {
        ...gmail,
        description: "Search the owner's email in Gmail, newest first, or list the messages of one thread.",
        parameters: T.Object({
          query: text('As in Gmail, such as: from:ann is:unread newer_than:2d. The default is in:inbox'),
          thread: T.Optional(T.String({ ...id, description: "A thread's id, in place of a query" })),
          limit: limit(10, 50),
          page: text('From an earlier result'),
        }),
        readOnly: true,
      },
      gmail_read: {
        ...gmail,
        description: 'Read one email in Gmail. It stays unread there.',
        parameters: T.Object({ id, save_attachments: flag('Save its attachments as files') }),
        readOnly: true,
      },
      gmail_draft: {
        ...gmail,
        description: 'Write an email or a reply as a draft in Gmail, for the owner to send from there.',
        parameters: letter,
      },
      gmail_send: {
        ...gmail,
        description:
          'Send an email or a reply through Gmail. The owner is shown it and asked first, so do not ask too.',
        parameters: letter,
        ordered: true,
      },
      gmail_label: {
        ...gmail,
        description: 'Label, archive, star, trash or mark emails as read in Gmail. To archive, remove INBOX.',
        parameters: T.Object({
          ids: T.Array(id, { minItems: 1, maxItems: 100 }),
          add: list('Labels, such as STARRED, TRASH or a name. A new one is made'),
          remove: list('Labels, such as INBOX or UNREAD'),
        }),
        ordered: true,
      },
      calendar_list: {
        ...calendar,
        description: "List or search the events and meetings in the owner's Google Calendar.",
        parameters: T.Object({
          from: text('A day such as 2027-01-31, or a time such as 2027-01-31T09:30. The default is now'),
          to: text('The last day, or a time. The default is a week after from, or a year with a query'),
          query: text('Words to find'),
          limit: limit(50, 250),
          ...which,
        }),
        readOnly: true,
      },
      calendar_create: {
        ...calendar,
        description: 'Add an event or meeting to Google Calendar. The default length is an hour.',
        parameters: T.Object({
          title: T.String(),
          start: T.String({ description: START }),
          guests: list('Addresses to invite by email. The owner is asked first'),
          repeat: text('An RRULE, such as FREQ=WEEKLY;BYDAY=MO;COUNT=10'),
          ...details,
        }),
      },
      calendar_change: {
        ...calendar,
        description:
          'Move or change an event in Google Calendar. Give only what changes. A new start keeps the length.',
        parameters: T.Object({
          id,
          title: T.Optional(T.String()),
          start: text(START),
          add_guests: list('Addresses'),
          remove_guests: list('Addresses'),
          ...details,
        }),
        ordered: true,
      },
      calendar_delete: {
        ...calendar,
        description: 'Delete or cancel an event in Google Calendar, or by its series id every repeat of it.',
        parameters: T.Object({ id, ...which }),
        ordered: true,
      },
    },
  },
  terminal: {
    requires: { host: '^1' },
    contributes: {
      cli: {
        'auth google': {
          description: 'Sign in to Google, for Gmail and Calendar',
          arguments: '[client-secret.json]',
          options: T.Object({
            only: T.Optional(
              T.Enum(['gmail', 'calendar'], {
                type: 'string',
                description: 'ask for just gmail or calendar',
              }),
            ),
            remove: flag('sign out, and take the access back'),
            apiRoot: text("one server in place of Google's"),
          }),
          example: 'claw auth google ~/Downloads/client_secret_1234.json',
        },
      },
    },
  },
});
