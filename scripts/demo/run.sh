#!/usr/bin/env bash
# The demo itself, under scripts/staged.sh: opens a shop, sends a crowd at one of its sales, checks
# the outcome against the table, shows a draw and a refund, and then keeps serving, unless ONCE is set.
set -euo pipefail

readonly buyers=100000 units=1000 open_sale=1 rushed_sale=3 quick_draw=5
readonly cluster=$STAGE/tmp gateway_log=$STAGE_OUTPUT/gateway.log
readonly checkout_log=$STAGE_OUTPUT/checkout.log news=$STAGE_OUTPUT/news.log
gateway_pid=
other_pids=()
export no_proxy=127.0.0.1

fail() {
    echo "demo: $*" >&2
    exit 1
}

# staged.sh stops the cluster, and removes everything.
stop_servers() {
    local pid
    trap '' INT TERM HUP
    for pid in $gateway_pid "${other_pids[@]}"; do
        { kill "$pid" && wait "$pid"; } 2>/dev/null || true
    done
}

sql() {
    psql -XqAt --set=ON_ERROR_STOP=1 -h "$cluster" -U postgres "$@"
}

random_hex() {
    od --address-radix=n --format=x1 --read-bytes="$1" /dev/urandom | tr -d ' \n'
}

# The given port if nobody listens on it, and otherwise any free one.
free_port() {
    perl -MIO::Socket::INET -e 'print +(map {
        IO::Socket::INET->new(LocalAddr => "127.0.0.1:$_", ReuseAddr => 1, Listen => 1) // () } $ARGV[0], 0)[0]->sockport' "$1"
}

# What the shop's own sign-in would give a buyer.
jwt_for() {
    perl -MDigest::SHA=hmac_sha256 -MMIME::Base64=encode_base64url -e '
        my $signed = join ".", map { encode_base64url($_) } q({"alg":"HS256"}),
            sprintf q({"sub":"%s","exp":%d}), $ARGV[0], time + 86400;
        print "$signed.", encode_base64url(hmac_sha256($signed, $ENV{SECKILL_JWT_SECRET}))' "$1"
}

# Waits until a command succeeds.
await() {
    local what=$1 deadline=$((SECONDS + 120))
    shift
    until "$@"; do
        if ((SECONDS > deadline)) || ! kill -0 $gateway_pid "${other_pids[@]}" 2>/dev/null; then
            fail "$what did not come: $(cat "$gateway_log" "$checkout_log")"
        fi
        sleep 0.1
    done
}

answers() {
    curl --silent --fail --output /dev/null "$1"
}

# The crowd comes from one address, so the limit per address is off.
start_servers() {
    node scripts/demo/world.js "${STRIPE_ENDPOINT##*:}" "$receiver_port" "$checkout_url" > >(tee "$news") &
    other_pids+=($!)
    CHECKOUT_LISTEN=${checkout_url#http://} CHECKOUT_SHOP_URL=$shop_url \
        CHECKOUT_DATABASE="postgresql://checkout@/postgres?host=$cluster" \
        env -u ALIPAY_APP_ID -u ALIPAY_PRIVATE_KEY node deploy/checkout/main.js 2>"$checkout_log" &
    other_pids+=($!)
    build/seckill-gateway --accounts --rate-limit 0 \
        --database "host=$cluster dbname=postgres user=gateway" \
        --admin-database "host=$cluster dbname=postgres user=dashboard" \
        --checkout-url "$checkout_url/pay/{sale_id}/{order_id}/{pay_token}?return_to={return_to}" \
        --webhook-url "http://127.0.0.1:$receiver_port/" \
        --listen "${shop_url#http://}" --admin-listen "${dashboard_url#http://}" 2>"$gateway_log" &
    gateway_pid=$!

    await "the gateway" answers "$dashboard_url/ready"
    await "the checkout" answers "$checkout_url/live"
    await "the webhook's subscription" grep -q 'posting events' "$gateway_log"
}

rush() {
    local table sold refused rate p50_ms p99_ms seconds stored problems
    printf '\n%d buyers, each with a token of their own, want %d watches:\n' "$buyers" "$units"
    table=$(build/seckill-load http --port "${shop_url##*:}" --sale "$rushed_sale" \
        --requests "$buyers" --connections 256 --progress)
    sold=$(awk '$1 == "ok" { print $2 }' <<<"$table")
    refused=$(awk '$1 == "sold_out" { print $2 }' <<<"$table")
    read -r _ _ rate p50_ms p99_ms _ seconds < <(grep '^all ' <<<"$table")
    stored=$(sql -c "SELECT count(*) FROM seckill.orders WHERE sale_id = $rushed_sale")
    problems=$(sql -c 'SELECT * FROM seckill_check()')

    echo
    LC_ALL=C
    printf '  sold          %d\n' "${sold:=0}"
    printf '  refused       %d\n' "${refused:=0}"
    printf '  rate          %.0f answers a second, all in %.2f s\n' "$rate" "$seconds"
    printf '  latency       p50 %.1f ms, p99 %.1f ms\n' "$p50_ms" "$p99_ms"
    printf '  in the table  %d orders\n' "$stored"

    ((sold == units && stored == units && refused == buyers - units)) ||
        fail "these figures do not add up. The buyers were told:"$'\n'"$table"
    [[ -z $problems ]] || fail "seckill_check() found: $problems"
}

has_news() {
    (($(grep -c "$2" "$news") >= $1))
}

# The lines in between are printed by the receiver of the webhooks, and by the pretend provider.
draw_and_refund() {
    local order_id token page
    printf '\nFive fans enter a draw for two posters, and a webhook tells each how it went:\n\n'
    sql --set=sale="$quick_draw" -f scripts/demo/quick-draw.sql >/dev/null
    await "word of the draw" has_news 5 ' has won \| was not drawn '

    printf '\nA winner pays, the shop cancels the order, and the checkout refunds it:\n\n'
    IFS='|' read -r order_id token < <(sql -c "SELECT order_id, seckill_pay_token(sale_id, order_id)
                                               FROM seckill.orders WHERE sale_id = $quick_draw LIMIT 1")
    page=$(curl --silent --output /dev/null --write-out '%{redirect_url}' "$checkout_url/pay/$quick_draw/$order_id/$token?waiting")
    curl --silent --fail --output /dev/null --request POST "$page" || fail "the checkout gave no page: $(<"$checkout_log")"
    await "word of the payment" has_news 1 ' has paid '
    sql -c "SELECT seckill_cancel($quick_draw, $order_id, restock => false)" >/dev/null
    await "the refund" has_news 2 ' is owed \| has refunded '
}

invite() {
    cat <<TEXT

The shop is still open. Headphones, shoes and seats for a concert are on sale now, and a camera soon.
A signed record is drawn in two minutes: create an account and enter.
"Pay now" leads through the real checkout to a pretend provider, which takes no money.
What the webhook is told goes on being printed here.

  Storefront  $shop_url/
  Dashboard   $dashboard_url/#token=$SECKILL_ADMIN_TOKEN

Buy from another terminal, in SQL or over HTTP:

  $DEMO_PSQL -h $cluster -U postgres postgres -c "SELECT * FROM seckill_execute($open_sale, 'ann')"

  curl -X POST $shop_url/v1/sales/$open_sale/orders -H 'Authorization: Bearer $(jwt_for bob)'

Ctrl-C stops the shop and removes its data.
TEXT
}

trap stop_servers EXIT
trap 'exit 130' INT
trap 'exit 143' TERM HUP

SECKILL_JWT_SECRET=$(random_hex 32)
SECKILL_ADMIN_TOKEN=$(random_hex 16)
SECKILL_WEBHOOK_SECRET=whsec_$(head --bytes=32 /dev/urandom | base64)
STRIPE_SECRET_KEY=sk_test_$(random_hex 16)
STRIPE_WEBHOOK_SECRET=whsec_$(random_hex 16)
STRIPE_ENDPOINT=http://127.0.0.1:$(free_port 0)
export SECKILL_JWT_SECRET SECKILL_ADMIN_TOKEN SECKILL_WEBHOOK_SECRET STRIPE_SECRET_KEY STRIPE_WEBHOOK_SECRET STRIPE_ENDPOINT
shop_url=http://127.0.0.1:$(free_port 8080)
dashboard_url=http://127.0.0.1:$(free_port 8081)
checkout_url=http://127.0.0.1:$(free_port 8082)
receiver_port=$(free_port 0)

echo "Starting a throwaway PostgreSQL, the gateway and the checkout"
scripts/cluster.sh start "$cluster"
sql --set=units="$units" -f scripts/demo/shop.sql >/dev/null
start_servers
rush
draw_and_refund

if [[ -z ${ONCE:-} ]]; then
    sql -f scripts/demo/draw.sql >/dev/null
    invite
    wait "$gateway_pid" || fail "the gateway stopped: $(<"$gateway_log")"
fi
