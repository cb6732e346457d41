# The other ways to sell an item, from bench/peers/.
# Each starts afresh, checks its orders afterwards, and returns the load generator's table.
package Bench::Peers;

use strict;
use warnings;

use Exporter   qw(import);
use File::Temp ();

use Bench::Load     qw(run_load);
use Bench::Method   qw(timed);
use Bench::Nginx    qw(start_nginx);
use Bench::Seckill  qw(http_crowd);
use Seckill::Child;
use Seckill::System qw(output_of read_file);

our @EXPORT_OK = qw(procedure_peer redis_peer nginx_peer);

my $PLENTY = 1_000_000_000;

sub procedure_peer {
    my ($postgres, $clients) = @_;
    $postgres->afresh(read_file('bench/peers/schema.sql'), "INSERT INTO peer.stock VALUES (1, $PLENTY)");
    my $table = $postgres->send_buyers('sql', sql => 'SELECT * FROM peer.buy($1, $2)', connections => $clients, timed(1e7));

    $postgres->audit_orders('peer.orders');
    die "the procedure has lost count of its stock\n"
      if $postgres->sql("SELECT $PLENTY - available <> (SELECT count(*) FROM peer.orders) FROM peer.stock") eq 't';
    return $table;
}

# Like PostgreSQL, Redis is reached through a Unix socket and rewrites nothing during a run. The
# function is given its process, its socket and the script's digest, and sends the buyers.
sub with_redis {
    my ($stock, $function) = @_;
    $stock //= $PLENTY;
    my $directory = File::Temp->newdir;
    my $socket    = "$directory/redis";
    my @redis_cli = ('redis-cli', '-s', $socket);
    my @settings  = (
        '--dir', $directory, '--unixsocket', $socket, '--save', q{},
        qw(--port 0 --tcp-backlog 4096 --appendonly yes --appendfsync always --auto-aof-rewrite-percentage 0)
    );

    my $redis = Seckill::Child->start([ 'redis-server', @settings ]);
    $redis->wait_for_output(qr/(ready) to accept connections/i);
    output_of(@redis_cli, 'SET', 'stock', $stock);
    my $script = output_of(@redis_cli, 'SCRIPT', 'LOAD', read_file('bench/peers/buy.lua'));
    my $table  = $function->($redis->pid, $socket, $script);

    my $acknowledged = $table->{ok} ? $table->{ok}{count} : 0;
    die "Redis has lost count of its orders\n"
      if output_of(@redis_cli, 'XLEN', 'orders') != $acknowledged
      || output_of(@redis_cli, 'GET',  'stock') != $stock - $acknowledged;
    $redis->stop;
    return $table;
}

sub redis_peer {
    my (%options) = @_;
    return with_redis(
        delete $options{stock},
        sub {
            my ($pid, $socket, $script) = @_;
            return run_load('redis', socket => $socket, command => "EVALSHA $script 3 stock buyers orders",
                connections => 64, timed(1e7), servers => [$pid], %options);
        }
    );
}

# Over HTTPS, once nginx has shown that it checks signatures.
sub nginx_peer {
    my (%options) = @_;
    return with_redis(
        delete $options{stock},
        sub {
            my ($pid, $socket, $script) = @_;
            my ($nginx, $port) = start_nginx(read_file('bench/peers/shop.conf'), REDIS_SOCKET => $socket, REDIS_SCRIPT => $script);
            {
                local $ENV{SECKILL_JWT_SECRET} = 'another secret';
                run_load('http', port => $port, tls => 1, connections => 1, requests => 1, expect => ['401']);
            }
            return run_load('http', http_crowd(), port => $port, tls => 1, servers => [ $pid, $nginx->pid ], %options);
        }
    );
}

1;
