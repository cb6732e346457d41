# One hot item as it is deployed: over HTTPS, beside nginx with Lua in front of a durable Redis.
package Bench::Group::Https;

use strict;
use warnings;

use Bench::Group  qw(claim peer seckill versus);
use Bench::Method qw(many_rounds method);
use Bench::Peers  qw(nginx_peer);
use Bench::Postgres;
use Bench::Results qw(figure);
use Bench::Seckill qw(buy_behind_nginx buy_over_https sold_out_sale);

my %CROWDS  = (256 => 256, '2,000' => method()->{smoke} ? 300 : 2000);
my @CROWDS  = ('256', '2,000');
my %REFUSED = (expect => ['sold_out']);

my %TARGETS = (
    '256'   => { orders => 1.7, refusals => 2.5, proxied => 1 },
    '2,000' => { orders => 2.2, refusals => 3,   proxied => 1.1 },
);

sub cluster {
    return Bench::Postgres->named('local');
}

sub name_of {
    my ($way, $crowd) = @_;
    return "$way-" . $crowd =~ tr/,//dr;
}

# The peer runs between the two that it is compared with.
sub ordering {
    my ($crowd) = @_;
    my %load = (connections => $CROWDS{$crowd});
    return (
        seckill(name_of('direct', $crowd), "seckill, $crowd connections", sub { buy_over_https(cluster()->fresh_sale, %load) }),
        peer(name_of('peer', $crowd), "Redis stack, $crowd connections", name_of('direct', $crowd), sub { nginx_peer(%load) }),
        seckill(name_of('proxied', $crowd), "seckill behind nginx, $crowd connections",
            sub { buy_behind_nginx(cluster()->fresh_sale, %load) }),
    );
}

sub refusing {
    my ($crowd) = @_;
    my %load = (connections => $CROWDS{$crowd}, %REFUSED);
    return (
        seckill(name_of('direct', $crowd), "seckill, $crowd connections", sub { buy_over_https(sold_out_sale(cluster()), %load) }),
        peer(name_of('peer', $crowd), "Redis stack, $crowd connections", name_of('direct', $crowd),
            sub { nginx_peer(stock => 0, %load) }),
    );
}

sub compare {
    my ($work, $way, $target) = @_;
    return map { versus("$work, $_ connections", name_of($way, $_), name_of('peer', $_), at_least => $TARGETS{$_}{$target}) } @CROWDS;
}

sub processor_time {
    my ($whose, $way) = @_;
    return claim("Processor time for an order over HTTPS, $whose", figure("$way-256", 'facts', 'server_us'),
        unit => 'microseconds', headline => 1);
}

sub groups {
    return (
        {
            name      => 'https-orders',
            title     => 'Orders over HTTPS',
            many_rounds(),
            workloads => [ map { ordering($_) } @CROWDS ],
            claims    => [
                compare('Orders over HTTPS',     'direct',  'orders'),
                compare('The same behind nginx', 'proxied', 'proxied'),
                processor_time('seckill',              'direct'),
                processor_time('seckill behind nginx', 'proxied'),
                processor_time('Redis stack',          'peer'),
            ],
        },
        {
            name      => 'https-refusals',
            title     => 'Refusals over HTTPS',
            many_rounds(),
            workloads => [ map { refusing($_) } @CROWDS ],
            claims    => [ compare('Refusals over HTTPS once sold out', 'direct', 'refusals') ],
        },
    );
}

1;
