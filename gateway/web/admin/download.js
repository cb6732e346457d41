// Saves a CSV file. A plain link could not carry the token, and would keep the first half of one that is cut.

import { h } from "/common/dom.js";
import { actionButton } from "/common/widgets.js";
import { call, complaintAboutReading } from "./backend.js";
import { toast } from "./toast.js";
import { t } from "./words.js";

const TIMEOUT_MS = 600_000;

/**
 * @param {string} saleId
 * @param {"orders" | "report" | "units"} what
 */
export const downloadButton = (saleId, what) =>
  actionButton(t("download"), async () => {
    const reply = await call("GET", `/sales/${saleId}/${what}.csv`, { read: (response) => response.blob(), timeoutMs: TIMEOUT_MS });
    if (!reply.ok) return toast(`${t("notDownloaded")} ${complaintAboutReading(reply)}`, "bad");
    const href = URL.createObjectURL(reply.body);
    h("a", { href, download: `sale-${saleId}-${what}.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    toast(t("downloaded"));
  });
