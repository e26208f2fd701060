import assert from "node:assert/strict";
import { test } from "node:test";

import { update } from "../src/cart.ts";
import { type Line, total } from "../src/pricing.ts";

const cart: Line[] = [
  { sku: "mug", cents: 1200, quantity: 2 },
  { sku: "kettle", cents: 3900, quantity: 1 },
];

test("a new quantity replaces the old one", () => {
  assert.equal(update(cart, { sku: "mug", quantity: 5 })[0].quantity, 5);
});

test("a note leaves the quantity alone", () => {
  assert.equal(update(cart, { sku: "mug", note: "a gift" })[0].quantity, 2);
});

test("a quantity of zero removes the line", () => {
  const skus = update(cart, { sku: "mug", quantity: 0 }).map((line) => line.sku);
  assert.deepEqual(skus, ["kettle"]);
});

test("a removed line is not charged", () => {
  assert.equal(total(update(cart, { sku: "kettle", quantity: 0 })), 2890);
});

test("a large order ships free", () => {
  assert.equal(total(cart), 6300);
});
