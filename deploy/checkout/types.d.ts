// What the checkout and a provider's file say to each other. Amounts are decimal text, such as
// "19.90", and currencies are in capitals.

/** What a buyer is about to pay for: one order, or a whole basket. */
export interface Bill {
  /** Names the order in up to 52 letters, digits and underscores. A provider hands it back with the payment. */
  key: string;
  title: string;
  amount: string;
  currency: string;
  /** When the hold ends, in milliseconds since 1970. */
  endsAt: number;
}

/** A page at the provider on which a bill can be paid. */
export interface Page {
  key: string;
  id: string;
  url: string;
  /** When the provider closes it unasked. */
  endsAt: number;
}

/** Money that has come in, with those of its refunds of which there is news. */
export interface Payment {
  key: string;
  ref: string;
  amount: string;
  currency: string;
  refunds: Refund[];
}

/** A refund as the provider has it. */
export interface Refund {
  ref: string;
  amount: string;
  /** The ledger's id, if the checkout asked for it. */
  refundId?: string;
  hasFailed: boolean;
  /** A time with its zone, by which it had been made. */
  madeBy?: string;
}

/** A refund that the ledger says is due. */
export interface Due {
  refundId: string;
  paymentRef: string;
  amount: string;
  currency: string;
}

export interface Provider {
  /** Its notices come to /notices/NAME. */
  name: string;
  /** How many calls of one kind to make in a second. */
  callsPerSecond: number;
  /** Whether a call failed only because there were too many. */
  isBusy(error: unknown): boolean;
  takes(currency: string): boolean;
  /** Matches the references of its payments, in JavaScript and in PostgreSQL alike. */
  paymentRefs: RegExp;

  open(bill: Bill, wayBack: string): Promise<Page>;
  /** Does nothing if the page has been paid or closed. */
  close(page: Page): Promise<void>;
  /** The pages that are open, as far as the provider can list them. */
  pages(): Promise<Page[]>;

  /** Throws a Forgery unless the provider signed it. Returns nothing for a notice of no interest. */
  read(body: Buffer, headers: import("node:http").IncomingHttpHeaders): Promise<Payment | undefined>;
  /** What it wants to hear once a notice has been dealt with. */
  thanks: string;

  /** A payment's refunds. A provider may return none if it takes each refundId only once, for good. */
  refunds(paymentRef: string): Promise<Refund[]>;
  refund(due: Due): Promise<Refund>;
}
