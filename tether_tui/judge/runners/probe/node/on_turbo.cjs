// turbo stops at the first red package, which would leave the others untested. No variable turns that off.
'use strict';

const OTHER_COMMANDS = /^(bin|daemon|gen|generate|info|link|login|logout|ls|prune|query|telemetry|watch)$/;

function continueAfterFailures() {
  const end = process.argv.includes('--') ? process.argv.indexOf('--') : process.argv.length;
  const words = process.argv.slice(2, end);
  if (!words.length || OTHER_COMMANDS.test(words[0]) || words.some((word) => word.startsWith('--continue'))) return;
  process.argv.splice(end, 0, '--continue');
}

module.exports = { continueAfterFailures };
