# A gateway that is given two hosts follows the primary, also when the old one goes silent.
use strict;
use warnings;

use Test::More;

use PostgreSQL::Test::Utils qw(slurp_file);
use Seckill::Cluster;
use Seckill::Gateway qw(answer eventually);
use Seckill::System  qw(write_file);
use Time::HiRes      qw(time);

my $primary = Seckill::Cluster->start_new('primary', init => { allows_streaming => 1 });
$primary->sql(q{SELECT seckill_create_sale(1, 'Kettle', 10)});
Seckill::Gateway::create_roles($primary);
$primary->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;

sub gateway_for {
    my ($nodes, @options) = @_;
    my ($hosts, $ports)   = (join(',', map { $_->host } @{$nodes}), join ',', map { $_->port } @{$nodes});
    return Seckill::Gateway->start(
        undef,
        database => "host=$hosts port=$ports dbname=postgres user=gateway",
        @options
    );
}

my $reader = gateway_for([$standby], ready => 0);
is($reader->request('GET', '/v1/sales/1')->{json}{name}, 'Kettle',    'a standby serves the sale');
is($reader->buy(1, 'ann')->{json}{code},                 'read_only', 'and says why it cannot sell');
$reader->wait_for_metric('database_connections', 7);
is($reader->admin('GET', '/ready')->{json}{code}, 'read_only', 'so its gateway is not ready');
$reader->stop;

subtest 'one name that leads to the standby, and later to the primary' => sub {
    my $name     = PostgreSQL::Test::Utils::tempdir_short;
    my $point_at = sub {
        my ($node) = @_;
        unlink "$name/.s.PGSQL.5432";
        symlink $node->host . '/.s.PGSQL.' . $node->port, "$name/.s.PGSQL.5432" or BAIL_OUT("cannot link: $!");
    };
    $point_at->($standby);
    my $early = Seckill::Gateway->start(undef, database => "host=$name port=5432 dbname=postgres user=gateway", ready => 0);
    $early->wait_for_metric('database_connections', 7);
    $point_at->($primary);
    $early->wait_until_ready;
    ok(eventually('a purchase reaches the primary', sub { $early->buy(2, 'ann')->{status} == 404 }), 'the gateway follows the name');
    $early->stop;
};

my $services = PostgreSQL::Test::Utils::tempdir . '/services';
write_file($services, sprintf "[shop]\nhost=%s,%s\nport=%d,%d\n", $standby->host, $primary->host, $standby->port, $primary->port);
my @gateways = (
    gateway_for([ $primary, $standby ]),
    Seckill::Gateway->start(undef, database => 'service=shop dbname=postgres user=gateway', env => { PGSERVICEFILE => $services })
);
ok(
    $standby->poll_query_until('postgres', q{SELECT count(*) = 2 FROM pg_stat_activity
        WHERE usename = 'gateway' AND query_start > backend_start + interval '1 s'}),
    'each gateway watches the standby over one connection that it keeps'
);
is($gateways[$_]->buy(1, "before $_")->{status}, 201, 'the primary is found wherever it is listed, also in a service file') for 0, 1;
$primary->wait_for_catchup($standby);

# Stopped processes keep their sockets open, so nothing tells the gateway.
my ($postmaster) = slurp_file($primary->data_dir . '/postmaster.pid') =~ /\A(\d+)/;
my @frozen = ($postmaster, split /\n/, $primary->sql(q{SELECT pid FROM pg_stat_activity WHERE usename = 'gateway'}));
END { kill 'CONT', @frozen }
kill 'STOP', @frozen;
my $frozen_at = time;
my @sockets   = map { $gateways[$_]->begin_buy(1, "during $_") } 0, 1;
$standby->promote;
is(answer($_)->{status}, 201, 'a purchase that was sent into the silence is served by the new primary') for @sockets;
note sprintf 'that took %.1f s', time - $frozen_at;

kill 'CONT', splice @frozen;
is($gateways[$_]->buy(1, "after $_")->{status}, 201, 'the old primary wakes') for 0, 1;
is($standby->safe_psql('postgres', 'SELECT count(*) FROM seckill.orders'), 6, 'but every order is on the new one');

done_testing;
