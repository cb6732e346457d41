// What only the dashboard reads.

type Subject = Sale | Group;

/** A member is a sale in a group. */
type Role = "sale" | "group" | "member";

/** A sale or group as the operator saw it, with the ETag of its settings. */
type Seen = Subject & { etag: string };

interface SeenPart {
  element: HTMLElement;
  update(sale: Seen): void;
}

interface SaleStats extends Stock {
  now: string;
  calls: Record<string, number>;
  waiting: number;
  serving: number | null;
}

interface DrawRecord {
  commitment: string;
  beacon: string | null;
  entries: number | null;
  entries_digest: string | null;
  beacon_value: string | null;
  secret: string | null;
  drawn_at: string | null;
}

interface LineEntry {
  sale_id: string;
  buyer_id: string;
  ticket: string;
  quantity: number;
  place: number | null;
  state: "waiting" | "offered" | "admitted" | "left" | "passed";
  order_id: string | null;
}

/** What comes with a row of a list that spans sales. */
interface Named {
  sale_id: string;
  sale_name: string;
  group_name: string | null;
}

interface Invitation {
  buyer_id: string;
  starts_at: string | null;
}

interface Code {
  code: string;
  uses: number;
  used: number;
  starts_at: string | null;
}

interface Customer {
  buyer_id: string;
  login: string | null;
  orders: (Order & Named)[];
  next: string | null;
  entries: (LineEntry & Named)[];
  invitations: (Invitation & Named)[];
}

/** Of an order's whole basket. */
type Bill = Record<"total" | "to_pay" | "paid" | "refunded" | "refund_due", string | null>;

interface Money {
  sale_id: string;
  order_id: string;
  payment_ref: string | null;
  amount: string | null;
  currency: string | null;
}

interface Payment extends Money {
  result: "confirmed" | "refund_needed";
  received_at: string;
  kept: string | null;
}

interface Refund extends Money {
  refund_id: string;
  reason: string;
  state: "due" | "done";
  refund_ref: string | null;
  failures: number;
  due_at: string;
  done_at: string | null;
}

interface Delivery {
  sale_id: string;
  event_id: string;
  order_id: string | null;
  kind: string;
  occurred_at: string;
  state: "failing" | "blocked";
  attempts: number;
  next_attempt_at: string | null;
  last_error: string | null;
  data: { sale_name?: string };
}

interface Trouble {
  severity: "error" | "warning";
  sale_id: string | null;
  problem: string;
  detail: string;
  remedy: string;
}

interface ReportRow extends Record<"supplied" | "withdrawn" | "sold" | "held" | "available" | "returned" | "cancelled" | "lapsed" | "buyers" | "entries", number | null> {
  sale_id: string;
  name: string;
  paid: string | null;
  refunded: string | null;
  currency: string | null;
  opened_at: string | null;
  sold_out_at: string | null;
}

interface SaleReport {
  rows: ReportRow[];
  step_seconds: number;
  timeline: { at: string; orders: number; units: number; offers: number }[];
}

interface GatewayStats {
  now: string;
  queue_depth: number;
  connections: number;
  latency: { bounds_s: number[]; counts: number[] };
}

interface Change {
  changed_at: string;
  changed_by: string;
  action: string;
  details: Record<string, any>;
}

/** Chart.js, which the dashboard loads as a classic script. */
declare const Chart: any;
