import { createRequire } from 'node:module';
import * as vitest from 'vitest';

// With jsdom, `import.meta.url` is not a file.
createRequire(`${process.env.TETHER_PROBE}/`)('./tether_probe/node/on_vitest.cjs').watchWorker(vitest);
