# A role that may create objects puts lookalikes of everything in pg_catalog ahead of it, and then
# uses the extension. None of them may run, since they would run as the extension's owner.
use strict;
use warnings;

use Seckill::Cluster;
use Seckill::Gateway;
use Test::More;

my $shop = Seckill::Cluster->start_new('shop');

# A lookalike raises a warning, which no exception handler can hide.
$shop->sql(<<'SQL');
CREATE ROLE mallory LOGIN;
CREATE SCHEMA trap AUTHORIZATION mallory;
GRANT USAGE ON SCHEMA trap TO PUBLIC;
SET ROLE mallory;
DO $$
DECLARE
    original record;
BEGIN
    FOR original IN SELECT proname, oidvectortypes(proargtypes) AS arguments, prorettype::regtype AS result
                    FROM pg_proc WHERE pronamespace = 'pg_catalog'::regnamespace LOOP
        BEGIN
            EXECUTE format('CREATE FUNCTION trap.%I(%s) RETURNS %s LANGUAGE plpgsql AS %L',
                           original.proname, original.arguments, original.result,
                           format('BEGIN RAISE WARNING %L; RAISE division_by_zero; END', 'trap: ' || original.proname));
        EXCEPTION WHEN feature_not_supported OR invalid_function_definition THEN
            NULL;  -- a type that PL/pgSQL cannot take
        END;
    END LOOP;

    FOR original IN SELECT oprname, oprleft::regtype, oprright::regtype, proname
                    FROM pg_operator JOIN pg_proc p ON p.oid = oprcode WHERE oprkind = 'b' LOOP
        BEGIN
            EXECUTE format('CREATE OPERATOR trap.%s (LEFTARG = %s, RIGHTARG = %s, FUNCTION = trap.%I)',
                           original.oprname, original.oprleft, original.oprright, original.proname);
        EXCEPTION WHEN undefined_function THEN
            NULL;
        END;
    END LOOP;
END
$$;
SQL

my $hostile = 'trap, pg_catalog, public';
my (undef, undef, $sprung) = $shop->psql('postgres', "SET search_path = $hostile; SELECT 1 + 1");
like($sprung, qr/trap: int4pl/, 'the traps work');

# Even the superuser who installs the extension, and the expiry worker, are under the hostile path.
$shop->sql(<<"SQL");
DROP EXTENSION seckill;
ALTER DATABASE postgres SET search_path = $hostile;
SET search_path = $hostile;
CREATE EXTENSION seckill SCHEMA public;
SELECT seckill_grant('mallory', 'manage');
SQL

# Temporary tables and types come before even pg_catalog, unless pg_temp is named.
my $temporary = join q{},
  (map { "CREATE TEMP TABLE $_ ();\n" } qw(sale_data lanes order_data secrets pg_roles pg_attribute pg_proc text int8)),
  (map { "CREATE DOMAIN pg_temp.$_ AS pg_catalog.bool;\n" } qw(jsonb bytea timestamptz regclass));

my $story = <<'SQL';
SELECT seckill_subscribe('mailer') \gset
SELECT seckill_create_sale(1, 'Kettle', 3, hold => '1 day', gate => 'captcha', price => 1, currency => 'eur');
SELECT result FROM seckill_expose(1, 'ann', (seckill_challenge(1, 'ann')).challenge, '9999');
SELECT seckill_alter_sale(1, gate => 'token') \gset
SELECT result, order_id FROM seckill_execute(1, 'ann', (seckill_expose(1, 'ann')).token) \gset ann_
SELECT seckill_alter_sale(1, gate => 'open'), seckill_pause(1), seckill_resume(1) \gset
SELECT :'ann_result', seckill_extend(1, :ann_order_id, '2100-01-01'), seckill_confirm(1, :ann_order_id, 'paid');
SELECT result FROM seckill_execute_batch(1, '{bob,cy,dee}');
SELECT seckill_sold_out(1), seckill_restock(1, 1);
SELECT seckill_release(1, order_id, 'bob') FROM seckill_result(1, 'bob');
SELECT seckill_cancel(1, order_id) FROM seckill_result(1, 'cy');
SELECT seckill_expire(), state, available FROM seckill.sales;
SELECT seckill_acknowledge('mailer', event_id) FROM seckill_events('mailer', 1) \gset
SELECT lag FROM seckill.consumers;
SELECT result FROM seckill.account_attempt('ann@example.com', 'address');
SELECT seckill.account_create('ann@example.com', 'old', :'cookie', '1 day') AS buyer \gset
SELECT seckill_account_login(:'buyer');
SELECT seckill.account_change_password('ann@example.com', 'old', :'cookie', '1 day', 'address', 'new');
SELECT login FROM seckill.session_find(ARRAY[:'cookie'::pg_catalog.bytea]);
SELECT seckill.session_close(:'cookie') \gset
SELECT seckill.session_open('ann@example.com', 'new', :'cookie', '1 day', 'address');
SELECT seckill_account_drop('ann@example.com');
SELECT * FROM seckill_check();
SELECT seckill_grant('mallory', 'sell'), seckill_revoke('mallory', 'sell'), seckill_reset_cache() \gset
SELECT seckill_unsubscribe('mailer'), seckill_close(1), seckill_drop_sale(1, if_sold => 1) \gset
SQL
my (undef, $output, $errors) = $shop->psql('postgres', $temporary . $story,
    extra_params => [ '--username=mallory', '--set=cookie=' . 'c' x 32 ]);
is($errors, q{}, 'a whole sale springs no trap');
is_deeply(
    [ split /\n/, $output ],
    [
        qw(1 bad_answer ok|held|confirmed ok ok sold_out t|1 cancelled cancelled 0|open|3 5),
        qw(ok ann@example.com account:1 ann@example.com account:1 t)
    ],
    'and has its usual results'
);

$shop->sql(q{SELECT seckill_create_sale(2, 'Toaster', 1, hold => '1 ms'); SELECT seckill_execute(2, 'ann')});
$shop->wait_until('SELECT state FROM seckill.orders', 'expired');
is(scalar(() = PostgreSQL::Test::Utils::slurp_file($shop->logfile) =~ /WARNING: +trap/g),
    1, 'nor does the installation or the expiry worker spring one');

note 'the extension in a schema of the shop\'s choice';
$shop->sql('CREATE DATABASE tidy');
$shop->safe_psql('tidy', <<'SQL');
CREATE SCHEMA "Flash Sales";
CREATE EXTENSION seckill SCHEMA "Flash Sales";
SET search_path = '';
SELECT "Flash Sales".seckill_create_sale(1, 'Kettle', 1), "Flash Sales".seckill_create_sale(2, 'Toaster', 1);
SELECT "Flash Sales".seckill_drop_sale(2);
ALTER DATABASE tidy SET search_path = "Flash Sales";
GRANT USAGE ON SCHEMA "Flash Sales" TO PUBLIC;
SQL
is(Seckill::Gateway->start($shop, dbname => 'tidy')->buy(1, 'ann')->{json}{result},
    'ok', 'the gateway finds it by its role\'s path');

done_testing;
