# --listen unix:PATH, for a proxy on the same host.
use strict;
use warnings;

use Test::More;

use IO::Socket::UNIX;
use Seckill::Cluster;
use Seckill::Gateway qw(answer eventually verdict_of);
use Seckill::System  qw(read_file write_file);

my $node = Seckill::Cluster->start_new('shop');
my $path = PostgreSQL::Test::Utils::tempdir_short . '/buyers';
$node->sql(q{SELECT seckill_create_sale(1, 'Plenty', 1000)});

sub start { return Seckill::Gateway->start($node, listen => "unix:$path", threads => 2, 'access-log' => q{-}) }

sub buy {
    my ($buyer) = @_;
    my $socket = IO::Socket::UNIX->new(Peer => $path) or BAIL_OUT("cannot connect: $!");
    print {$socket} Seckill::Gateway::format_request('POST', '/v1/sales/1/orders', buyer => $buyer,
        headers => { 'X-Forwarded-For' => '198.51.100.1, 192.0.2.7' });
    return verdict_of(answer($socket));
}

my $gateway = start();
is(buy('ann'), '201 ok', 'a buyer comes through the socket');
like(eventually('it is logged', sub { ($gateway->log_text =~ /(.*POST)/)[0] }),
    qr/"client":"192[.]0[.]2[.]7"/, "and the proxy's word on her address is taken");
is((stat $path)[2] & oct 777, oct 666, "a proxy that runs as another user may connect");

like(eval { start(); 'started' } // $@, qr/already in use/, 'a second gateway cannot take the socket');
is(buy('bob'), '201 ok', 'which goes on working');

$gateway->stop('KILL');
$gateway = start();
is(buy('cy'), '201 ok', 'the socket of one that was killed is replaced');
$gateway->stop;

unlink $path;
write_file($path, 'precious');
like(eval { start(); 'started' } // $@, qr/already in use/, 'a file in its place is an error');
is(read_file($path), 'precious', 'and is left alone');

done_testing;
