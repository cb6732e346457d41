# The plain SQL edition, installed by an owner who is no superuser, beside the native engine.
package Bench::Group::Plain;

use strict;
use warnings;

use Bench::Group qw(claim seckill variant);
use Bench::Postgres;
use Bench::Results qw(ratio);
use Bench::Seckill qw(buy_in_batches buy_over_http);

sub buy {
    my ($way, $cluster) = @_;
    return sub { $way->(Bench::Postgres->named($cluster)->fresh_sale) };
}

sub groups {
    return {
        name      => 'plain',
        title     => 'Orders in the plain SQL edition',
        workloads => [
            variant('batch-native', 'Batches, native engine', buy(\&buy_in_batches, 'local')),
            seckill('batch', 'Batches of 128, 2 clients', buy(\&buy_in_batches, 'plain')),
            variant('http-native', 'HTTP, native engine', buy(\&buy_over_http, 'local')),
            seckill('http', 'HTTP, 256 connections', buy(\&buy_over_http, 'plain')),
        ],
        claims => [
            claim('Batches, plain edition / native', ratio('batch', 'batch-native')),
            claim('HTTP orders, plain edition / native', ratio('http', 'http-native'), at_least => 0.6, headline => 1),
        ],
    };
}

1;
