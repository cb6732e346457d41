#!/usr/bin/env bash
# seckill-rehearse: sends a crowd at a copy of a sale. docs/runbook.md describes it.
#
# It is installed beside what it runs: seckill-gateway, seckill-load, seckill-plain.sql and rehearse.sql.
set -euo pipefail
export LC_ALL=C

tools=$(dirname "$(readlink -f "$0")")
readonly tools connections=256
database=''
sale=''
buyers=100000
within=60
verdict=2

usage() {
    cat <<'END'
usage: seckill-rehearse --database TEXT --sale ID [--buyers N] [--within SECONDS]

Copies the settings of a sale or group to a scratch database on the same server, sends a crowd
at it through a gateway on loopback, audits the result, and drops the scratch database.

  --database TEXT   the shop's database, as a name or a libpq connection string. The role must be a
                    superuser, or for the plain edition have manage access and CREATEDB.
  --sale ID         the sale or group
  --buyers N        the size of the crowd, up to ten million (100000)
  --within SECONDS  the crowd fits if all of it is answered in this time (60)

The exit status is 0 if the crowd fits, 1 if it does not, and 2 if the rehearsal failed.
END
}

fail() {
    echo "seckill-rehearse: $*" >&2
    exit 2
}

read_options() {
    while (($# > 0)); do
        [[ $1 != --*=* ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
        case $1:$(($# > 1)) in
            --help:*) usage && exit ;;
            --database:1) database=$2 ;;
            --sale:1) sale=$2 ;;
            --buyers:1) buyers=$2 ;;
            --within:1) within=$2 ;;
            *) fail "$1 is not an option, or lacks its value; see --help" ;;
        esac
        shift 2
    done
    [[ -n $database && -n $sale ]] || fail '--database and --sale are needed; see --help'
    [[ $sale =~ ^-?[0-9]{1,19}$ ]] || fail "--sale takes an id, not \"$sale\""
    [[ $buyers =~ ^([1-9][0-9]{0,6}|10000000)$ ]] || fail "--buyers takes a whole number up to 10000000, not \"$buyers\""
    [[ $within =~ ^[1-9][0-9]{0,3}$ ]] || fail "--within takes whole seconds below 10000, not \"$within\""
}

# In either form of a connection string, the last dbname wins.
address_of() {
    case $database in
        postgres*://*\?*) echo "$database&dbname=$1" ;;
        postgres*://*) echo "$database?dbname=$1" ;;
        *=*) echo "$database dbname=$1" ;;
        *) echo "dbname=$1" ;;
    esac
}

sql() {
    psql -XqAt --field-separator=' ' --set=ON_ERROR_STOP=1 --set=VERBOSITY=terse --dbname="$1" "${@:2}"
}

clean_up() {
    local status=$? pid
    trap '' INT TERM HUP
    for pid in $(jobs -p); do
        { kill "$pid" && wait "$pid"; } 2>/dev/null || true
    done
    sql "$database" -c 'SET client_min_messages = warning' -c "DROP DATABASE IF EXISTS $scratch_name WITH (FORCE)" ||
        echo "seckill-rehearse: drop the database $scratch_name by hand" >&2
    rm -rf "$work"
    ((status > 128)) || exit "$verdict"
}

copy_sale() {
    echo "Copying sale $sale to the database $scratch_name"
    sql "$database" -c "CREATE DATABASE $scratch_name"
    if [[ $(sql "$database" -c "SELECT count(*) FROM pg_extension WHERE extname = 'seckill'") == 1 ]]; then
        sql "$scratch" -c 'CREATE EXTENSION seckill'
    else
        sql "$scratch" -f "$tools/seckill-plain.sql"
    fi
    sql "$scratch" -f "$work/sale.sql" >/dev/null
}

# None of the shop's own settings reaches it, so it has no webhook to post to.
start_gateway() {
    local deadline=$((SECONDS + 60))
    unset "${!SECKILL_@}"
    SECKILL_JWT_SECRET=$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')
    export SECKILL_JWT_SECRET
    SECKILL_DATABASE=$scratch "$tools/seckill-gateway" --listen 127.0.0.1:0 --admin-listen 127.0.0.1:0 \
        2>"$work/gateway.log" &
    until port=$(sed -n 's/.*listening for buyers on .*:\([0-9]*\)$/\1/p' "$work/gateway.log") && [[ -n $port ]]; do
        if ((SECONDS > deadline)) || ! kill -0 $! 2>/dev/null; then
            fail "the gateway did not start: $(<"$work/gateway.log")"
        fi
        sleep 0.05
    done
}

# In the background, so that a signal is handled at once.
send_crowd() {
    local enter=()
    [[ $allocation != draw && $allocation != room ]] || enter=(--enter)
    echo "Sending $buyers buyers for $units units"
    "$tools/seckill-load" http --port "$port" --sales "$sales" --requests "$buyers" --seconds "$within" \
        --connections "$((buyers < connections ? buyers : connections))" --progress "${enter[@]}" >"$work/answers" &
    wait $! || fail 'the crowd could not be sent'
}

# Entrants were promised their opening, so only the private tables can bring it forward.
await_offers() {
    local deadline=$((SECONDS + within))
    [[ $allocation == draw ]] || return 0
    sql "$scratch" -c 'UPDATE seckill.sale_data SET starts_at = least(starts_at, now());
                       UPDATE seckill.draw_data SET due_at = now()' || exit
    until [[ $(sql "$scratch" -c 'CALL seckill_keep_sweeping()' \
        -c 'SELECT count(*) FROM seckill.sales WHERE waiting > 0 AND buyable > 0') == 0 ]]; do
        ((SECONDS < deadline)) || return 1
        sleep 0.1
    done
}

count_of() {
    awk -v results="^($1)\$" '$1 ~ results { sum += $2 } END { print sum + 0 }' "$work/answers"
}

audit() {
    local stored problems
    stored=$(sql "$scratch" -c "SELECT CASE WHEN '$allocation' IN ('draw', 'room')
        THEN (SELECT count(*) FROM seckill.entries) ELSE (SELECT count(*) FROM seckill.orders) END")
    problems=$(sql "$scratch" -c 'SELECT * FROM seckill_check()')
    [[ -z $problems ]] || fail "seckill_check() found: $problems"
    ((stored >= $(count_of 'ok|entered') && stored <= $(count_of 'ok|entered|unknown'))) ||
        fail "the tables have $stored orders or entries, but the buyers were told:"$'\n'"$(<"$work/answers")"
    echo "  audit      the tables have the $stored orders or entries that buyers were told of, and add up"
}

report() {
    local served rate p50_ms p99_ms seconds
    read -r _ _ rate p50_ms p99_ms _ seconds < <(grep '^all ' "$work/answers")
    served=$(count_of 'ok|entered|sold_out|insufficient_stock')
    echo
    awk 'NR > 1 && $1 != "all" { printf "  %-10s %d\n", $1, $2 }' "$work/answers"
    printf '  speed      %.0f answers a second for %.2f s; p50 %.1f ms, p99 %.1f ms\n' "$rate" "$seconds" "$p50_ms" "$p99_ms"
    sql "$scratch" -c "SELECT '  sell-out   ' || CASE
            WHEN '$allocation' = 'room' THEN 'follows the pace of the room'
            WHEN sold_out_at IS NULL THEN 'not reached'
            ELSE format('%s s after the first order', round(extract(epoch FROM sold_out_at - first_order_at), 2)) END
        FROM seckill_report($top) WHERE sale_id = $top"
    audit
    echo
    if ((served == buyers && is_served)); then
        echo "The crowd fits: all $buyers buyers were served within $within s."
        verdict=0
    else
        echo "The crowd does not fit: $served of $buyers buyers were served within $within s$( ((is_served)) || echo ', and offers were still due')."
        verdict=1
    fi
}

read_options "$@"
scratch_name=seckill_rehearsal_$(od -An -N6 -tx1 /dev/urandom | tr -d ' ')
scratch=$(address_of "$scratch_name")
script=$(sql "$database" --set=sale="$sale" -f "$tools/rehearse.sql") || exit 2
[[ -n $script ]] || fail "there is no sale or group $sale, or the group has no members"

work=$(mktemp -d)
trap clean_up EXIT
trap 'exit 130' INT
trap 'exit 143' TERM HUP
echo "$script" >"$work/sale.sql"

copy_sale
read -r top sales units allocation < <(sql "$scratch" -c "
    SELECT coalesce(group_id, 1), count(*), least(sum(s.stock), min(g.stock)), s.allocation
    FROM seckill.sales s LEFT JOIN seckill.groups g USING (group_id) GROUP BY group_id, s.allocation")
start_gateway
send_crowd
is_served=1
await_offers || is_served=0
report
