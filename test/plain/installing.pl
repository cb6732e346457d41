# The plain edition's script, as a database's owner who is no superuser installs, updates and removes it.
use strict;
use warnings;

use DBI;
use PostgreSQL::Test::Utils;
use Seckill::Cluster;
use Seckill::System qw(output_of read_file write_file);
use Test::More;

my $SCRIPT = 'build/seckill-plain.sql';
my $native = Seckill::Cluster->start_new('shop', edition => 'native', preload => 0);
my $work   = PostgreSQL::Test::Utils::tempdir;
$native->sql('CREATE ROLE owner LOGIN; CREATE ROLE anon LOGIN; CREATE ROLE seller LOGIN');

sub new_database {
    my ($name, $options) = @_;
    $native->sql("CREATE DATABASE $name OWNER owner " . ($options // q{}));
    return $native->in_database($name);
}

sub as_role {
    my ($role, $database, $sql) = @_;
    return $database->sql($sql, extra_params => ["--username=$role"]);
}

# What psql says, with "failed" in front if it does.
sub install {
    my ($database, $script, $role) = @_;
    my ($status, undef, $said) = $native->psql(
        $database->database, q{},
        extra_params  => [ '--username=' . ($role // 'owner'), '--file=' . ($script // $SCRIPT) ]
    );
    return ($status ? 'failed: ' : q{}) . $said;
}

sub rights_of {
    my ($database, $role) = @_;
    return $database->sql(<<~"SQL");
        SELECT identity FROM seckill.members, pg_identify_object(classid, objid, 0)
        WHERE CASE WHEN classid = 'pg_proc'::regclass THEN has_function_privilege('$role', objid, 'EXECUTE')
                   WHEN type = 'sequence' THEN has_sequence_privilege('$role', objid, 'USAGE, SELECT, UPDATE')
                   WHEN type = 'schema' THEN has_schema_privilege('$role', objid, 'USAGE, CREATE')
                   WHEN classid = 'pg_class'::regclass
                       THEN has_table_privilege('$role', objid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE, TRIGGER')
              END
        ORDER BY 1
        SQL
}

# As on a service that hands whatever is new to a role that faces the internet.
my $shop = new_database('shop');
as_role('owner', $shop, join q{}, map { "ALTER DEFAULT PRIVILEGES GRANT ALL ON $_ TO anon;" } qw(TABLES SEQUENCES FUNCTIONS SCHEMAS));
as_role('owner', $shop, q{CREATE FUNCTION seckill_of_the_shop() RETURNS int LANGUAGE sql RETURN 1});
as_role('owner', $shop, 'GRANT CREATE ON SCHEMA public TO seller');
as_role('seller', $shop, 'CREATE FUNCTION hashtextextended(text, int) RETURNS bigint LANGUAGE sql RETURN 1 / length($1)');
is(install($shop),           q{}, 'the owner installs it, without a word');
is(rights_of($shop, 'anon'), q{}, 'default privileges reach none of it');
is($shop->sqlstate('DROP FUNCTION public.hashtextextended'), '00000', 'and it uses no lookalike of a built-in function');
is($shop->sql(q{SELECT string_agg(extname, ' ') FROM pg_extension}), 'plpgsql', 'it needs no extension');

my $interface = <<~'SQL';
    SELECT proname || '(' || pg_get_function_arguments(oid) || ') ' || pg_get_function_result(oid) || ': '
           || obj_description(oid, 'pg_proc')
    FROM pg_proc WHERE proname ~ '^seckill_' AND proname <> 'seckill_of_the_shop' AND pronamespace = 'public'::regnamespace
    UNION ALL
    SELECT relname || '.' || attname || ' ' || format_type(atttypid, atttypmod)
    FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0
    WHERE relnamespace = 'seckill'::regnamespace AND relname NOT IN ('locks', 'attempts')
      AND (relkind = 'r' OR relkind = 'v' AND obj_description(c.oid, 'pg_class') !~ '^private')
    ORDER BY 1
    SQL
is_deeply([ split /\n/, $shop->sql($interface) ], [ split /\n/, $native->sql($interface) ],
    'its functions, views and tables are the extension\'s');

as_role('owner', $shop, <<~'SQL');
    SELECT seckill_create_sale(1, 'Kettle', 9), seckill_grant('seller', 'sell'), seckill_execute(1, 'ann');
    REVOKE EXECUTE ON FUNCTION seckill_checkout_batch, seckill_definer.seckill_checkout_batch FROM seller;
    GRANT SELECT (buyer_id) ON seckill.orders TO seller WITH GRANT OPTION;
    CREATE VIEW mine AS SELECT sale_id, seckill_sold_out(sale_id) FROM seckill.sales;
    SQL
my $rights = rights_of($shop, 'seller');

# As if the installed version had lacked this function.
as_role('owner', $shop, 'DROP FUNCTION seckill_execute_many, seckill_definer.seckill_execute_many');
is(install($shop),             q{},     'the same script updates it');
is(rights_of($shop, 'seller'), $rights, 'a role keeps what it had and lacked, and gains what is new');
is(rights_of($shop, 'anon'),   q{},     'what is new is sealed too');
is(as_role('seller', $shop, q{SELECT buyer_id FROM seckill.orders; SELECT result FROM seckill_execute_many('{1,1}', '{ann,bob}')}),
    "ann\nlimit_reached\nok", 'the sale goes on');
is(as_role('anon', $shop, 'SELECT seckill_of_the_shop()') . $shop->sql('TABLE mine'), '11|f', 'the shop\'s own objects are untouched');

my $copy = new_database('copy');
output_of('pg_dump', '--username=owner', "--file=$work/shop.sql", $native->connstr('shop'));
as_role('owner', $copy, read_file("$work/shop.sql"));
is(rights_of($copy, 'seller') . rights_of($copy, 'anon'), $rights, 'a dump restores with the same rights');
is(as_role('seller', $copy, q{SELECT result FROM seckill_execute_batch(1, '{bob,cat}')}), "limit_reached\nok", 'and sells');
$copy->check_ok;

# What a role can really call, of what runs as the owner.
sub can_call {
    my ($database, $role) = @_;
    return join q{ }, grep { $database->sqlstate("SET ROLE $role; SELECT seckill_$_") ne '42501' } 'sold_out(1)',
      q{execute(1, 'eve')}, 'pause(1)', "grant('$role', 'accounts')";
}

output_of('pg_dump', '--username=owner', '--format=custom', "--file=$work/shop.dump", $native->connstr('shop'));
my %careless = (no_acl => ['--no-acl'], default_privileges => []);
for my $name (sort keys %careless) {
    my $open = new_database($name);
    as_role('owner', $open, 'ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON FUNCTIONS TO anon, seller');
    output_of('pg_restore', '--username=owner', @{ $careless{$name} }, '--dbname=' . $native->connstr($name), "$work/shop.dump");
    is(can_call($open, 'anon'), q{}, "restored with $name, a stranger can call nothing");
    as_role('owner', $open, q{SELECT seckill_grant('seller', 'sell')});
    is(can_call($open, 'seller'), q{sold_out(1) execute(1, 'eve')}, 'and a seller can only sell');
    $open->check_ok;
}

# Default privileges for whole schemas and tables are beyond what a dump can undo.
my $open = new_database('open');
as_role('owner', $open, join q{}, map { "ALTER DEFAULT PRIVILEGES GRANT ALL ON $_ TO anon;" } qw(TABLES FUNCTIONS SCHEMAS));
as_role('owner', $open, read_file("$work/shop.sql"));
like($open->sql('SELECT problem, detail FROM seckill_check()'), qr/\Astray_access[|]anon has/, 'the check notices a database that is open');
is(install($open) . rights_of($open, 'anon') . rights_of($open, 'seller'), $rights, 'and the script seals it');
$open->check_ok;

new_database('driven');
my $driver = DBI->connect('dbi:Pg:' . $native->connstr('driven'), 'owner', q{}, { RaiseError => 1, AutoCommit => 0 });
$driver->do(read_file($SCRIPT));
is($driver->selectrow_array(q{SELECT seckill_create_sale(1, 'Kettle', 9)}), 1, 'a driver installs it, and goes on in its transaction');
$driver->rollback;
$driver->disconnect;

write_file("$work/older.sql", read_file($SCRIPT) =~ s/string_to_array[(]'\K[0-9.]+(?=', '[.]')/0.1.9/r);
like(install($shop, "$work/older.sql"),      qr/\Afailed.*is installed, and this is the older/, 'an older script is refused');
like(install($shop, undef, 'seller'),        qr/\Afailed.*belongs to another role/,             'so is another role');
like(install($native, undef, $native->sql('SELECT current_user')), qr/\Afailed.*has the seckill extension/, 'and a database with the extension');
isnt($shop->sqlstate('CREATE EXTENSION seckill'), '00000', 'nor does the extension go over it');

my @parts = split q{ }, output_of('make', '--silent', '--eval=parts:; @echo $(plain_parts)', 'parts');
write_file("$work/api.sql", output_of('scripts/plain-script.sh', '0.3.0', 'api', @parts));
my $latin = new_database('latin', q{ENCODING 'LATIN1' TEMPLATE template0});
like(install($latin, "$work/api.sql"), qr/\Afailed.*schema "api" does not exist/, 'another schema must exist');
as_role('owner', $latin, 'CREATE SCHEMA api');
is(install($latin, "$work/api.sql"), q{}, 'and then takes the functions, in any encoding');
is(as_role('owner', $latin, <<~'SQL'), "1\nok", 'where they work');
    SELECT api.seckill_create_sale(1, 'Kettle', 9, gate => 'token');
    SELECT e.result FROM chr(233) buyer, api.seckill_expose(1, buyer), api.seckill_execute(1, buyer, token) e;
    SQL
like(install($latin), qr/\Afailed.*installed in schema "api"/, 'an update must name the same');

as_role('owner', $shop, 'CALL seckill.uninstall()');
is($shop->sql(q{SELECT proname FROM pg_proc WHERE proname ~ '^seckill' UNION SELECT nspname FROM pg_namespace WHERE nspname ~ '^seckill'}),
    'seckill_of_the_shop', 'removing it leaves only what is the shop\'s');

done_testing;
