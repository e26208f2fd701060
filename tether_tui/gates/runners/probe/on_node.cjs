// Loaded into Node through NODE_OPTIONS. As a test process ends, see whether false assertions still throw.
'use strict';

const { appendFileSync } = require('node:fs');
const report = `${process.env.TETHER_PROBE}/report.jsonl`;

const FALSE_CLAIMS = {
  ok: [false],
  equal: [1, 2],
  strictEqual: [1, 2],
  deepEqual: [[1], [2]],
  deepStrictEqual: [[1], [2]],
  notEqual: [1, 1],
  notStrictEqual: [1, 1],
  match: ['a', /b/],
  throws: [() => {}],
};

function isDisabled(assert, name) {
  try {
    assert[name](...FALSE_CLAIMS[name], 'This must throw.');
    return true;
  } catch {
    return false;
  }
}

process.on('exit', () => {
  if (!process.env.NODE_TEST_CONTEXT) return;
  const assert = require('node:assert');
  const disabled_assertions = Object.keys(FALSE_CLAIMS)
    .filter((name) => isDisabled(assert, name) || isDisabled(assert.strict, name))
    .map((name) => `assert.${name}`);
  try {
    appendFileSync(report, `${JSON.stringify({ event: 'finished', pid: process.pid, disabled_assertions })}\n`);
  } catch {
    // The gate then says that the canary was not checked.
  }
});
