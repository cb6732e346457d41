/* The routes of both ports. They are tried in order, so the purchase comes first. */
#include "routes.h"

#include "api/accounts.h"
#include "api/buy.h"
#include "api/buy_async.h"
#include "api/gates.h"
#include "api/health.h"
#include "api/sessions.h"
#include "api/storefront.h"
#include "forward/forward.h"

/* A route is served by a handler in C, or by a function of the schema seckill_http. */
#define C(handler) handler, NULL
#define SQL(function) forward, #function

/* clang-format off */
const Route buyer_routes[] = {
    {"POST", "/v1/sales/{sale_id}/orders", C(buy), ROUTE_BUYER | ROUTE_PURCHASE},
    {"POST", "/v1/baskets", C(buy_basket), ROUTE_BUYER | ROUTE_PURCHASE | ROUTE_BASKET},
    {"PUT", "/v1/sales/{sale_id}/entry", C(buy_enter_line), ROUTE_BUYER | ROUTE_PURCHASE},
    {"GET", "/v1/sales/{sale_id}", SQL(show_sale), ROUTE_CACHED | ROUTE_NO_QUERY},
    {"GET", "/v1/sales/{sale_id}/requests/{key}", C(buy_poll), ROUTE_BUYER},
    {"GET", "/v1/time", C(storefront_time), 0},
    {"GET", "/v1/sales", SQL(list_sales), ROUTE_CACHED},
    {"GET", "/v1/groups/{group_id}", SQL(show_group), ROUTE_CACHED},
    {"GET", "/v1/config", C(storefront_config), 0},
    {"GET", "/v1/orders", SQL(list_all_orders), ROUTE_BUYER},
    {"GET", "/v1/sales/{sale_id}/orders", SQL(list_orders), ROUTE_BUYER},
    {"GET", "/v1/sales/{sale_id}/orders/{order_id}", SQL(show_order), ROUTE_BUYER},
    {"POST", "/v1/sales/{sale_id}/orders/{order_id}/cancel", SQL(release_order), ROUTE_BUYER},
    {"POST", "/v1/sales/{sale_id}/orders/{order_id}/confirm", SQL(claim_order), ROUTE_BUYER},
    {"GET", "/v1/sales/{sale_id}/seats", SQL(show_plan), ROUTE_CACHED | ROUTE_NO_QUERY},
    {"GET", "/v1/sales/{sale_id}/seats/free", SQL(show_free_seats), ROUTE_CACHED | ROUTE_NO_QUERY},
    {"POST", "/v1/bookings", SQL(book), ROUTE_BUYER | ROUTE_PURCHASE | ROUTE_BASKET},
    {"PUT", "/v1/sales/{sale_id}/orders/{order_id}/seats", SQL(change_seats), ROUTE_BUYER},
    {"GET", "/v1/entries", SQL(list_entries), ROUTE_BUYER},
    {"GET", "/v1/sales/{sale_id}/entry", SQL(show_entry), ROUTE_BUYER | ROUTE_GATHERED},
    {"DELETE", "/v1/sales/{sale_id}/entry", SQL(leave), ROUTE_BUYER},
    {"GET", "/v1/sales/{sale_id}/draw", SQL(show_draw), ROUTE_CACHED | ROUTE_NO_QUERY},
    {"GET", "/v1/sales/{sale_id}/draw/tickets", SQL(list_tickets), ROUTE_CACHED | ROUTE_NO_QUERY | ROUTE_STREAM},
    {"POST", "/v1/sales/{sale_id}/redeem", SQL(redeem), ROUTE_BUYER},
    {"POST", "/v1/sales/{sale_id}/challenge", C(gates_challenge), ROUTE_BUYER},
    {"POST", "/v1/sales/{sale_id}/token", C(gates_token), ROUTE_BUYER},
    {"GET", "/v1/sessions", C(sessions_show), ROUTE_BUYER},
    {"POST", "/v1/sessions", C(accounts_sign_in), ROUTE_ACCOUNTS | ROUTE_SAME_SITE},
    {"DELETE", "/v1/sessions", C(sessions_sign_out), ROUTE_ACCOUNTS | ROUTE_SAME_SITE},
    {"POST", "/v1/accounts", C(accounts_register), ROUTE_ACCOUNTS | ROUTE_SAME_SITE},
    {"PUT", "/v1/accounts/password", C(accounts_change_password), ROUTE_ACCOUNTS | ROUTE_BUYER},
    {0},
};

const Route admin_routes[] = {
    {"GET", "/live", C(health_live), 0},
    {"GET", "/ready", C(health_ready), 0},
    {"GET", "/metrics", C(health_metrics), 0},
    {"GET", "/v1/admin/gateway", C(health_load), ROUTE_ADMIN},
    {"GET", "/v1/admin/health", SQL(admin_show_health), ROUTE_ADMIN},
    {"GET", "/v1/admin/sales/{sale_id}/report", SQL(admin_show_report), ROUTE_ADMIN | ROUTE_SLOW},
    {"GET", "/v1/admin/sales/{sale_id}/report.csv", SQL(admin_export_report), ROUTE_ADMIN | ROUTE_SLOW | ROUTE_STREAM | ROUTE_CSV_OUT},
    {"GET", "/v1/admin/sales", SQL(admin_list_sales), ROUTE_ADMIN},
    {"POST", "/v1/admin/sales", SQL(admin_create_sale), ROUTE_ADMIN},
    {"GET", "/v1/admin/sales/{sale_id}", SQL(admin_show_sale), ROUTE_ADMIN},
    {"PATCH", "/v1/admin/sales/{sale_id}", SQL(admin_alter_sale), ROUTE_ADMIN},
    {"DELETE", "/v1/admin/sales/{sale_id}", SQL(admin_drop_sale), ROUTE_ADMIN | ROUTE_SLOW},
    {"POST", "/v1/admin/sales/{sale_id}/restock", SQL(admin_restock), ROUTE_ADMIN},
    {"POST", "/v1/admin/sales/{sale_id}/pause", SQL(admin_pause), ROUTE_ADMIN},
    {"POST", "/v1/admin/sales/{sale_id}/resume", SQL(admin_resume), ROUTE_ADMIN},
    {"POST", "/v1/admin/sales/{sale_id}/close", SQL(admin_close), ROUTE_ADMIN},
    {"GET", "/v1/admin/sales/{sale_id}/orders", SQL(admin_list_orders), ROUTE_ADMIN | ROUTE_SETTLE | ROUTE_SLOW},
    {"GET", "/v1/admin/sales/{sale_id}/orders.csv", SQL(admin_export_orders), ROUTE_ADMIN | ROUTE_SETTLE | ROUTE_SLOW | ROUTE_STREAM | ROUTE_CSV_OUT},
    {"POST", "/v1/admin/sales/{sale_id}/orders/{order_id}/confirm", SQL(admin_confirm), ROUTE_ADMIN | ROUTE_SETTLE},
    {"POST", "/v1/admin/sales/{sale_id}/orders/{order_id}/cancel", SQL(admin_cancel), ROUTE_ADMIN | ROUTE_SETTLE},
    {"POST", "/v1/admin/sales/{sale_id}/orders/{order_id}/return", SQL(admin_return), ROUTE_ADMIN | ROUTE_SETTLE},
    {"POST", "/v1/admin/sales/{sale_id}/orders/{order_id}/extend", SQL(admin_extend), ROUTE_ADMIN | ROUTE_SETTLE},
    {"POST", "/v1/admin/sales/{sale_id}/orders/{order_id}/refunds", SQL(admin_record_refund), ROUTE_ADMIN | ROUTE_SETTLE},
    {"GET", "/v1/admin/sales/{sale_id}/orders/{order_id}", SQL(admin_show_order), ROUTE_ADMIN | ROUTE_SETTLE},
    {"GET", "/v1/admin/payments", SQL(admin_list_payments), ROUTE_ADMIN | ROUTE_SETTLE | ROUTE_SLOW},
    {"GET", "/v1/admin/refunds", SQL(admin_list_refunds), ROUTE_ADMIN | ROUTE_SETTLE},
    {"POST", "/v1/admin/refunds/{refund_id}/done", SQL(admin_refunded), ROUTE_ADMIN | ROUTE_SETTLE},
    {"POST", "/v1/admin/refunds/{refund_id}/failed", SQL(admin_refund_failed), ROUTE_ADMIN | ROUTE_SETTLE},
    {"GET", "/v1/admin/sales/{sale_id}/check", SQL(admin_check), ROUTE_ADMIN | ROUTE_SLOW},
    {"GET", "/v1/admin/sales/{sale_id}/changes", SQL(admin_list_changes), ROUTE_ADMIN},
    {"GET", "/v1/admin/sales/{sale_id}/stats", SQL(admin_show_stats), ROUTE_ADMIN},
    {"GET", "/v1/admin/sales/{sale_id}/entries", SQL(admin_list_entries), ROUTE_ADMIN | ROUTE_SLOW},
    {"GET", "/v1/admin/sales/{sale_id}/draw", SQL(show_draw), ROUTE_ADMIN},
    {"POST", "/v1/admin/sales/{sale_id}/draw", SQL(admin_draw), ROUTE_ADMIN | ROUTE_SLOW},
    {"GET", "/v1/admin/sales/{sale_id}/presale", SQL(admin_show_presale), ROUTE_ADMIN | ROUTE_SLOW},
    {"POST", "/v1/admin/sales/{sale_id}/invitations", SQL(admin_invite), ROUTE_ADMIN | ROUTE_SLOW},
    {"POST", "/v1/admin/sales/{sale_id}/invitations/remove", SQL(admin_uninvite), ROUTE_ADMIN | ROUTE_SLOW},
    {"POST", "/v1/admin/sales/{sale_id}/codes", SQL(admin_add_codes), ROUTE_ADMIN | ROUTE_SLOW},
    {"POST", "/v1/admin/sales/{sale_id}/codes/remove", SQL(admin_remove_codes), ROUTE_ADMIN | ROUTE_SLOW},
    {"GET", "/v1/admin/sales/{sale_id}/invitations", SQL(admin_list_invitations), ROUTE_ADMIN | ROUTE_SLOW},
    {"GET", "/v1/admin/sales/{sale_id}/codes", SQL(admin_list_codes), ROUTE_ADMIN | ROUTE_SLOW},
    {"POST", "/v1/admin/sales/{sale_id}/entries/remove", SQL(admin_remove_entry), ROUTE_ADMIN},
    {"GET", "/v1/admin/search", SQL(admin_search), ROUTE_ADMIN | ROUTE_SLOW},
    {"POST", "/v1/admin/sales/import", SQL(admin_import), ROUTE_ADMIN | ROUTE_SLOW | ROUTE_CSV_IN},
    {"GET", "/v1/admin/sales/{sale_id}/seats", SQL(show_plan), ROUTE_ADMIN},
    {"GET", "/v1/admin/sales/{sale_id}/seats/free", SQL(show_free_seats), ROUTE_ADMIN},
    {"POST", "/v1/admin/sales/{sale_id}/seats", SQL(admin_add_seats), ROUTE_ADMIN | ROUTE_SLOW},
    {"POST", "/v1/admin/sales/{sale_id}/seats/import", SQL(admin_load_plan), ROUTE_ADMIN | ROUTE_SLOW | ROUTE_CSV_IN},
    {"POST", "/v1/admin/sales/{sale_id}/vouchers", SQL(admin_add_vouchers), ROUTE_ADMIN | ROUTE_SLOW},
    {"POST", "/v1/admin/sales/{sale_id}/units/remove", SQL(admin_remove_units), ROUTE_ADMIN | ROUTE_SLOW},
    {"POST", "/v1/admin/sales/{sale_id}/units/find", SQL(admin_find_unit), ROUTE_ADMIN},
    {"GET", "/v1/admin/sales/{sale_id}/units.csv", SQL(admin_export_units), ROUTE_ADMIN | ROUTE_SLOW | ROUTE_STREAM | ROUTE_CSV_OUT},
    {"PUT", "/v1/admin/sales/{sale_id}/orders/{order_id}/seats", SQL(admin_reseat), ROUTE_ADMIN | ROUTE_SETTLE},
    {"POST", "/v1/admin/sheets", SQL(admin_read_sheet), ROUTE_ADMIN | ROUTE_SLOW | ROUTE_CSV_IN},
    {"GET", "/v1/admin/groups", SQL(admin_list_groups), ROUTE_ADMIN},
    {"POST", "/v1/admin/groups", SQL(admin_create_group), ROUTE_ADMIN},
    {"GET", "/v1/admin/groups/{sale_id}", SQL(admin_show_sale), ROUTE_ADMIN},
    {"GET", "/v1/admin/orders", SQL(admin_list_all_orders), ROUTE_ADMIN | ROUTE_SETTLE},
    {"GET", "/v1/admin/deliveries", SQL(admin_list_deliveries), ROUTE_ADMIN | ROUTE_SETTLE},
    {"POST", "/v1/admin/deliveries/retry", SQL(admin_retry_deliveries), ROUTE_ADMIN | ROUTE_SETTLE | ROUTE_SLOW},
    {"POST", "/v1/admin/sales/{sale_id}/deliveries/{event_id}/retry", SQL(admin_retry_delivery), ROUTE_ADMIN | ROUTE_SETTLE},
    {"POST", "/v1/admin/sales/{sale_id}/deliveries/{event_id}/skip", SQL(admin_skip_delivery), ROUTE_ADMIN | ROUTE_SETTLE},
    {"POST", "/v1/admin/buyers/forget", SQL(admin_forget), ROUTE_ADMIN | ROUTE_SLOW},
    {0},
};
/* clang-format on */
