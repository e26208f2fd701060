import { createRequire } from 'node:module';

export default createRequire(import.meta.url)('./on_vitest.cjs').Reporter;
