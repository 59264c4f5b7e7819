import { defineManifest, T } from '@claw/core/manifest';

export default defineManifest({
  api: '^1.0.0',
  contributes: {
    channels: {
      'my-plugin': {
        description: 'Chat through files in a folder',
        // Each setting is also a flag of `claw channel add`. For a token, add `tokenEnv: secretName('…')`.
        settings: T.Object({
          folder: T.String({ description: 'The absolute path of the folder to chat in', pattern: '^/' }),
        }),
      },
    },
  },
});
