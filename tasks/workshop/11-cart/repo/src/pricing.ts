export interface Line {
  sku: string;
  cents: number;
  quantity: number;
  note?: string;
}

const FREE_SHIPPING_FROM = 5000;
const SHIPPING = 490;

/** What the customer pays, in cents. */
export function total(lines: readonly Line[]): number {
  const goods = lines.reduce((sum, line) => sum + line.cents * line.quantity, 0);
  return goods === 0 || goods >= FREE_SHIPPING_FROM ? goods : goods + SHIPPING;
}
