// The gateway's JSON as the pages read it. openapi.json is the full description.
// Ids and prices are strings, and stay strings: a JavaScript number would round them.

type SaleState = "scheduled" | "open" | "paused" | "all_held" | "sold_out" | "ended";
type OrderState = "held" | "confirmed" | "cancelled" | "expired";

interface Stock {
  available: number;
  held: number;
  sold: number;
}

type Allocation = "first_come" | "waitlist" | "draw" | "room";

/** What a sale and a group have in common. */
interface Terms {
  name: string;
  state: SaleState;
  starts_at: string | null;
  ends_at: string | null;
  per_buyer: number | null;
  hold: number | null;
  gate: "open" | "token" | "captcha";
  max_attempts: number | null;
  attempt_window: number;
  token_ttl: number;
  paused: boolean;
  price: string | null;
  currency: string | null;
  details: Record<string, unknown> | null;
  allocation: Allocation;
  offer_hold: number | null;
  pace: number | null;
  beacon: string | null;
  invite_only: boolean;
  created_at: string;
  waiting: number;
  serving: number | null;
  unit_kind: "seats" | "vouchers" | null;
  units_owner_id: string | null;
}

interface Sale extends Terms, Stock {
  sale_id: string;
  group_id: string | null;
  stock: number;
  buyable: number;
  line_first: boolean | null;
}

/** Without a cap, `stock` and `available` are null. */
interface Group extends Terms {
  group_id: string;
  stock: number | null;
  available: number | null;
  held: number;
  sold: number;
  members: Sale[];
}

interface Order {
  sale_id: string;
  order_id: string;
  buyer_id: string;
  quantity: number;
  price: string | null;
  currency: string | null;
  state: OrderState;
  created_at: string;
  expires_at: string | null;
  payment_ref?: string | null;
  written_off?: boolean;
  returned: number;
  basket_id: string | null;
  units: string[] | null;
  unit_kind?: Terms["unit_kind"];
}

interface Config {
  accounts: boolean;
  checkout_url: string | null;
  sign_in_url: string | null;
}

interface Buyer {
  buyer_id: string;
  login?: string;
}

/** What a request came to. Status 0 means that no answer arrived. */
interface Reply {
  ok: boolean;
  status: number;
  body: any;
  retryAfterMs: number;
  etag: string | null;
}

/** A part of a page that follows a sale as it changes. */
interface SalePart {
  element: HTMLElement;
  update(sale: Sale): void;
}
