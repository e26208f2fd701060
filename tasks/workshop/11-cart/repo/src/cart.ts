import type { Line } from "./pricing.ts";

export interface Change {
  sku: string;
  quantity?: number;
  note?: string;
}

/** The cart after a change to one line. What the change leaves out stays, and an empty line goes. */
export function update(lines: readonly Line[], change: Change): Line[] {
  return lines
    .map((line) => (line.sku === change.sku ? merge(line, change) : line))
    .filter((line) => line.quantity > 0);
}

function merge(line: Line, change: Change): Line {
  return {
    ...line,
    quantity: change.quantity || line.quantity,
    note: change.note ?? line.note,
  };
}
