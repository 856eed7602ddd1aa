/** Runs the tests of the UI's logic in Node, with a simulated DOM and no worker. */

import process from 'node:process';
import { defineConfig, mergeConfig } from 'vitest/config';

import app from './vite.config.ts';

// Times are shown on the viewer's clock, so the tests must not depend on the machine's.
process.env.TZ = 'UTC';

export default mergeConfig(
  app,
  defineConfig({
    // Svelte's server build never runs effects.
    resolve: { conditions: ['browser'] },
    test: {
      include: ['tests/**/*.test.js'],
      setupFiles: ['tests/support/setup.js'],
      environment: 'happy-dom',
      // Starting a DOM and Svelte for each file would take longer than all the tests together.
      // The files therefore share the app's singletons, which `setup.js` resets.
      isolate: false,
      maxWorkers: 1,
      restoreMocks: true,
      unstubGlobals: true,
    },
  }),
);
