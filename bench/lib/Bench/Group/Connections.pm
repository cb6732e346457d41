# What TLS connections cost: to open, and to keep open while a crowd waits for the sale.
package Bench::Group::Connections;

use strict;
use warnings;

use List::Util qw(min sum);
use POSIX      qw(ceil);

use Bench::Group  qw(claim peer seckill);
use Bench::Load   qw(load_command parse_table);
use Bench::Method qw(scaled timed);
use Bench::Peers  qw(nginx_peer);
use Bench::Postgres;
use Bench::Results qw(figure ratio);
use Bench::Seckill qw(buy_over_https http_load sold_out_sale start_gateway tls_flags);
use Seckill::Child;
use Seckill::System qw(status_field);

my $IDLE      = scaled(50_000);
my %NEWCOMERS = (reconnect => 1, connections => 64, timed(20_000), expect => ['sold_out']);

sub cluster {
    return Bench::Postgres->named('local');
}

sub private_bytes {
    my @gateways = @_;
    return 1024 * sum map { status_field($_->pid, 'RssAnon') } @gateways;
}

# One process may have too few descriptors for them all, and one address has too few ports.
sub keep_idle {
    my $count    = ceil($IDLE / min(25_000, POSIX::sysconf(POSIX::_SC_OPEN_MAX) - 500));
    my $postgres = cluster()->fresh_sale;
    my @gateways = map { start_gateway($postgres, tls_flags(), qw(--max-connections 25100 --idle-timeout-ms 600000)) } 1 .. $count;
    my $before   = private_bytes(@gateways);
    my @crowds   = map {
        Seckill::Child->start([
            load_command('http', http_load($_), tls => 1, announce => 1, get => '/v1/time', connections => 1, rate => 20,
                idle => ceil($IDLE / $count), seconds => 600, 'warm-up' => 0)
        ])
    } @gateways;
    $_->wait_for_output(qr/(started)/) for @crowds;
    sleep 1;

    my $bytes = (private_bytes(@gateways) - $before) / $IDLE;
    my $open  = sum map { scalar(() = glob '/proc/' . $_->pid . '/fd/*') } @gateways;
    die "only $open connections are open\n" if $open < $IDLE;
    $_->finish for @crowds;
    return { %{ parse_table($crowds[0]->output =~ s/\Astarted\n//r) }, facts => { kb_each => $bytes / 1000 } };
}

sub groups {
    return (
        {
            name      => 'handshakes',
            title     => 'A new TLS connection for each buyer',
            workloads => [
                seckill('direct', 'seckill', sub { buy_over_https(sold_out_sale(cluster()), %NEWCOMERS) }),
                peer('peer', 'Redis stack', 'direct', sub { nginx_peer(stock => 0, %NEWCOMERS) }),
            ],
            claims => [
                claim('New TLS connections a second, each with a purchase refused', figure('direct', 'all', 'per_second'), headline => 1),
                claim('New TLS connections: seckill / Redis stack', ratio('direct', 'peer'), headline => 1),
                claim('Processor time for a new TLS connection', figure('direct', 'facts', 'server_us'),
                    unit => 'microseconds', headline => 1),
            ],
        },
        {
            name      => 'idle',
            title     => '50,000 idle TLS connections',
            repeats   => 1,
            workloads => [ seckill('idle', 'One more, which asks the time', \&keep_idle) ],
            claims    => [
                claim('Memory for each of 50,000 idle TLS connections', figure('idle', 'facts', 'kb_each'), unit => 'kB', headline => 1)
            ],
        },
    );
}

1;
