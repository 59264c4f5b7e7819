import { defineManifest, T } from '@claw/core/manifest';

export default defineManifest({
  api: '^1.0.0',
  contributes: {
    tools: {
      'my-plugin': {
        description: 'Count the words in a text',
        parameters: T.Object({ text: T.String({ description: 'The text to count' }) }),
        readOnly: true,
      },
    },
  },
});
