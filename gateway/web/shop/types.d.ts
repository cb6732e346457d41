// What only the storefront reads or makes.

interface Order {
  sale_id: string;
  request_id: string | null;
  paid_at: string | null;
  pay_token: string | null;
  /** These are about the order's whole basket. */
  total: string | null;
  to_pay: string | null;
  paid: string | null;
  refunded: string | null;
  refund_due: string | null;
  sale_name?: string;
  group_name?: string | null;
}

/** What catalogue.js and standing.js add. */
interface Sale {
  group_name?: string;
  /** When its line opens: the group's start, which a member's own may follow. */
  opens_at?: string | null;
  invited_at?: string;
  has_other_prices?: boolean;
  is_presale?: boolean;
}

interface Standing {
  entries: Entry[];
  invitation: { starts_at: string | null } | null;
  /** Read only once the buyer has had a turn. */
  orders: Order[];
  /** How far the line had been served, at least, when this was read. */
  serving: number;
}

/** A group, or a sale on its own, which is then both the whole and its only member. */
interface Product {
  whole: Sale;
  members: Sale[];
  isGroup: boolean;
}

type Price = Pick<Terms, "price" | "currency">;

/** A sale as the page shows it, how many of it are wanted, and the price that the buyer last accepted. */
interface Wish {
  sale: Sale;
  quantity: number;
  /** If the buyer has chosen them: one for each unit. */
  seats?: string[];
  agreed?: Price;
}

/** A wish as it is sent. */
interface PurchaseItem {
  sale_id: string;
  quantity: number;
  seats?: string[];
  token?: string;
  max_price: string;
}

/** What a purchase is of, and where it was made: "basket", or the sale's id. */
interface Purchase {
  place: string;
  saleIds: string[];
  title: string;
}

interface PurchaseNews extends Outcome {
  subject: Purchase;
}

/** What a buyer's request came to: the gateway's answer, or the page's own word for its lack. */
interface Outcome {
  result: string;
  reason?: string;
  retryAfterMs?: number;
  order_id?: string;
  state?: OrderState;
  status?: number;
  /** The gateway's name for a basket's items. */
  lines?: { sale_id: string; result: string }[];
  items?: Outcome["lines"];
  token?: string;
  challenge?: string;
  image?: string;
}

interface Entry {
  sale_id: string;
  ticket: string;
  quantity: number;
  place: number | null;
  state: "waiting" | "offered" | "admitted" | "left" | "passed";
  group_id: string | null;
  entered_at: string;
  ahead: number | null;
  order: Order | null;
}

interface Draw {
  commitment: string;
  beacon: string | null;
  entries: number | null;
  entries_digest: string | null;
  beacon_value: string | null;
  secret: string | null;
  drawn_at: string | null;
}
