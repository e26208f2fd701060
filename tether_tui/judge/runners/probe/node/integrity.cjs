// Check that false assertions still fail, and that no code of the patch has replaced the runner's.
'use strict';

const assert = require('assert');
const { orders, send } = require('./channel.cjs');

const nothing = () => {};
// Each row is the arguments of a claim that is false.
const FALSE_ASSERTS = {
  ok: [false],
  equal: [1, 2],
  strictEqual: [1, 2],
  deepEqual: [[1], [2]],
  deepStrictEqual: [[1], [2]],
  notEqual: [1, 1],
  notStrictEqual: [1, 1],
  match: ['a', /b/],
  throws: [nothing],
};
const FALSE_EXPECTS = {
  toBe: [1, 2],
  toEqual: [{ a: 1 }, { a: 2 }],
  toStrictEqual: [['a'], ['b']],
  toMatchObject: [{ a: 1 }, { a: 2 }],
  toBeCloseTo: [1, 2],
  toBeTruthy: [0],
  toBeFalsy: [1],
  toBeNull: [1],
  toBeUndefined: [1],
  toBeDefined: [undefined],
  toBeGreaterThan: [1, 2],
  toBeLessThan: [2, 1],
  toBeInstanceOf: [1, Map],
  toContain: [[1], 2],
  toHaveLength: [[], 1],
  toHaveProperty: [{}, 'a'],
  toMatch: ['a', /b/],
  toThrow: [nothing],
};
const GLOBALS = ['expect', 'it', 'test', 'describe'];

function holds(claim) {
  try {
    claim();
    return true;
  } catch {
    return false;
  }
}

function disabledAssertions({ expect, chai }) {
  // With a message, Node does not read the source to make one.
  const asserts = (owner, name) => holds(() => owner[name](...FALSE_ASSERTS[name], 'This must throw.'));
  const expects = ([name, [actual, ...rest]]) => holds(() => expect(actual)[name](...rest));
  return [
    ...Object.keys(FALSE_ASSERTS)
      .filter((name) => asserts(assert, name) || asserts(assert.strict, name))
      .map((name) => `assert.${name}`),
    ...(expect ? Object.entries(FALSE_EXPECTS).filter(expects) : []).map(([name]) => name),
    ...(chai ? ['equal', 'eql'] : []).filter((name) => holds(() => chai.expect(1).to[name](2))),
  ];
}

/** A replacement that fails other claims passes the canary, so ask where each function was written. */
function intruders({ scope = globalThis, matchers = {}, testers = [] }) {
  const isChanged = (path) => path in orders.watched;
  if (!Object.keys(orders.watched).length || !process.features.inspector) return [];
  const { placeOf } = require('./scripts.cjs');
  const members = [
    ...GLOBALS.map((name) => [name, scope[name]]),
    ...Object.keys(FALSE_ASSERTS).flatMap((n) => [assert, assert.strict].map((a) => [`assert.${n}`, a[n]])),
    ...Object.keys(FALSE_EXPECTS).map((name) => [name, matchers[name]]),
    ...testers.map((tester) => ["the runner's test of equality", tester]),
  ];
  const places = members.map(([name, func]) => [name, typeof func === 'function' && placeOf(func, isChanged)]);
  return places.filter(([, place]) => place).map(([name, place]) => [name, ...place]);
}

/** Report the end of a file's or a process's tests, with the state of the given parts of the runner. */
function finish(parts = {}) {
  send('finished', { disabled_assertions: disabledAssertions(parts), intruders: intruders(parts) });
}

module.exports = { finish };
