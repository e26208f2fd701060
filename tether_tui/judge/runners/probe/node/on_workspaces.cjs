// turbo and `pnpm -r` stop at the first red package, which would leave the others untested.
'use strict';

const NOT_A_TURBO_RUN = /^(bin|daemon|gen|generate|info|link|login|logout|ls|prune|query|telemetry|watch)$/;
const FILTER = /^(--filter|-F)$/;
const RECURSIVE = /^(-r|--recursive|--filter(=.*)?|-F)$/;

function continueTurbo() {
  const end = process.argv.includes('--') ? process.argv.indexOf('--') : process.argv.length;
  const words = process.argv.slice(2, end);
  if (!words.length || NOT_A_TURBO_RUN.test(words[0])) return;
  if (!words.some((word) => word.startsWith('--continue'))) process.argv.splice(end, 0, '--continue');
}

/** Only a recursive run still fails in the end. Any other would exit 0, so none may inherit the setting. */
function continuePnpm() {
  delete process.env.npm_config_bail;
  delete process.env.pnpm_config_bail;
  const words = process.argv.slice(2);
  const isScript = (word, at) => !word.startsWith('-') && word !== 'run' && !FILTER.test(words[at - 1] ?? '');
  const script = words.findIndex(isScript);
  const isRecursive = words.slice(0, script).some((word) => RECURSIVE.test(word));
  if (isRecursive && words[script]?.startsWith('test')) process.argv.splice(2, 0, '--no-bail');
}

function continueAfterFailures(program) {
  if (program.endsWith('/turbo/bin/turbo')) continueTurbo();
  else if (/\/pnpm\.[cm]?js$/.test(program)) continuePnpm();
}

module.exports = { continueAfterFailures };
