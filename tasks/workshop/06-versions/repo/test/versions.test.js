const assert = require("node:assert/strict");
const { test } = require("node:test");

const { latestUpdate } = require("../src/updates");
const { compare } = require("../src/version");

test("a leading v makes no difference", () => {
  assert.equal(compare("v1.2.3", "1.2.3"), 0);
});

test("parts compare as numbers", () => {
  assert.equal(compare("1.10.0", "1.9.0"), 1);
});

test("a beta precedes its release", () => {
  assert.equal(compare("2.0.0-beta", "2.0.0"), -1);
});

test("the latest release is chosen", () => {
  assert.equal(latestUpdate("0.8.1", ["0.9.4", "0.12.0", "0.13.0-rc.1", "0.7.0"]), "0.12.0");
});

test("there may be no update", () => {
  assert.equal(latestUpdate("3.1.0", ["3.0.0", "3.1.0"]), null);
});
