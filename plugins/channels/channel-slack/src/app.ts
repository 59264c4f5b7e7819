/** The Slack app that claw needs. The README holds the same, to paste. */
export const APP_MANIFEST = {
  display_information: { name: 'claw' },
  features: {
    app_home: { messages_tab_enabled: true, messages_tab_read_only_enabled: false },
    bot_user: { display_name: 'claw', always_online: true },
    slash_commands: [{ command: '/claw', description: 'Run a command of claw', usage_hint: 'help' }],
  },
  oauth_config: {
    scopes: {
      bot: [
        'app_mentions:read',
        'channels:history',
        'channels:read',
        'chat:write',
        'commands',
        'files:read',
        'files:write',
        'groups:history',
        'groups:read',
        'im:history',
        'im:read',
        'mpim:history',
        'mpim:read',
        'users:read',
      ],
    },
  },
  settings: {
    event_subscriptions: {
      bot_events: ['app_mention', 'message.channels', 'message.groups', 'message.im', 'message.mpim'],
    },
    interactivity: { is_enabled: true },
    socket_mode_enabled: true,
  },
};
