// The providers' pages that are open. An order has one, for as long as its hold lasts.
//
// They are known only in memory. If one is forgotten and paid after its hold, the ledger still gives
// the buyer the goods or a refund.

import { log, messageOf, pacer } from "./common.js";

/** @import { Bill, Page, Provider } from "./types.js" */

/**
 * @param {Provider} provider
 * @param {import("./ledger.js").Ledger} ledger
 */
export function openPages(provider, ledger) {
  const openInTurn = pacer(provider);
  const closeInTurn = pacer(provider);
  /** @type {Map<string, Promise<Page>>} by key */
  const opening = new Map();
  /** @type {Map<string, Page[]>} by key, the latest first */
  const open = new Map();
  let hasAdopted = false;

  /** @param {Page} page */
  function remember(page) {
    open.set(page.key, [page, ...(open.get(page.key) ?? []).filter(({ id }) => id !== page.id)]);
    return page;
  }

  /** @param {Page} page */
  async function close(page) {
    if (page.endsAt > Date.now()) await closeInTurn(() => provider.close(page));
    const others = open.get(page.key)?.filter((other) => other !== page);
    if (others?.length) open.set(page.key, others);
    else open.delete(page.key);
  }

  return {
    /**
     * The hold is made longer by each wait in the queue, before that wait begins.
     * @type {(bill: Bill, wayBack: string) => Promise<Page>}
     */
    async pageFor(bill, wayBack) {
      const { key } = bill;
      const known = open.get(key)?.find((page) => page.endsAt > Date.now()) ?? opening.get(key);
      if (known) return known;

      const page = openInTurn(() => provider.open(bill, wayBack), async (waitMs) => {
        await ledger.extend(key, waitMs);
        bill.endsAt += waitMs;
      }).then(remember).finally(() => opening.delete(key));
      page.catch((error) => log(`cannot open a page at ${provider.name} for ${key}: ${messageOf(error)}`));
      opening.set(key, page);
      return page;
    },

    /** Closes the pages of orders that can no longer be paid, also those that an earlier run left open. */
    async closeEnded() {
      if (!hasAdopted) {
        for (const page of await provider.pages()) if (await ledger.gave(page.key)) remember(page);
        hasAdopted = true;
      }
      if (open.size === 0) return;
      const pages = [...open.values()].flat();
      const unpaid = await ledger.stillUnpaid([...open.keys()]);
      const ended = pages.filter((page) => !unpaid.has(page.key) || page.endsAt <= Date.now());
      for (const outcome of await Promise.allSettled(ended.map(close))) if (outcome.status === "rejected") throw outcome.reason;
    },
  };
}
