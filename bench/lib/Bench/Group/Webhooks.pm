# A backlog of events goes to a receiver that takes 50 ms over each, while a crowd buys at the same
# gateway and adds its own events. The receiver shares the processors with everything else.
package Bench::Group::Webhooks;

use strict;
use warnings;

use HTTP::Tiny;
use IO::Socket::IP;
use Time::HiRes qw(sleep time);

use Bench::Group  qw(claim seckill variant);
use Bench::Method qw(many_rounds scaled);
use Bench::Postgres;
use Bench::Results qw(figure ratio);
use Bench::Seckill qw(buy_over_http http_load sell start_gateway);
use Seckill::Child;

my $EVENTS         = scaled(100_000);
my $WARM_UP_EVENTS = scaled(4000);

sub shop {
    my ($is_subscribed) = @_;
    my $postgres = Bench::Postgres->named('local')->fresh_sale;
    $postgres->sql(q{SELECT count(*) FROM seckill_deliver()}) if $is_subscribed;
    sell($postgres, $EVENTS);
    return $postgres;
}

sub posting_gateway {
    my ($postgres, $url) = @_;
    local @ENV{qw(SECKILL_WEBHOOK_SECRET no_proxy)} = ('whsec_' . 'A' x 32, '127.0.0.1');
    return start_gateway($postgres, '--admin-database', $postgres->conninfo, '--webhook-url', $url);
}

# The rush comes once the receiver has its connections, and Node has compiled it.
sub beside_slow_receiver {
    my ($waits_for_all) = @_;
    my $postgres = shop('subscribed');
    my $receiver = Seckill::Child->start([ 'node', 'bench/node/receiver.js' ]);
    my $url      = $receiver->wait_for_output(qr/^ready (\S+)\n/);
    my $answered = sub { HTTP::Tiny->new(no_proxy => '127.0.0.1')->get($url)->{content} };
    my $began    = time;
    my $await    = sub {
        my ($count) = @_;
        while ($answered->() < $count) {
            die "the events do not arrive\n" if time - $began > 600;
            sleep 0.1;
        }
        return $count / (time - $began);
    };
    my $gateway = posting_gateway($postgres, $url);
    $await->($WARM_UP_EVENTS);

    my ($rush_began, $before) = (time, $answered->());
    my $table = $postgres->send_buyers('http', http_load($gateway), servers => [ $gateway->pid ]);
    $table->{facts}{events_a_second_in_rush} = ($answered->() - $before) / (time - $rush_began);
    $table->{facts}{events_a_second} = $await->($EVENTS) if $waits_for_all;
    $postgres->audit;
    return $table;
}

sub beside_dead_receiver {
    my $postgres = shop('subscribed');
    my $closed   = IO::Socket::IP->new(LocalHost => '127.0.0.1', Proto => 'tcp') or die "cannot take a port: $@\n";
    my $gateway  = posting_gateway($postgres, 'http://127.0.0.1:' . $closed->sockport);
    my $table    = $postgres->send_buyers('http', http_load($gateway), servers => [ $gateway->pid ]);
    $postgres->audit;
    return $table;
}

sub groups {
    return (
        {
            name      => 'webhooks',
            title     => 'Orders beside 100,000 webhooks',
            many_rounds(),
            workloads => [
                variant('dead',  'HTTP, with a receiver that is down', \&beside_dead_receiver),
                variant('alone', 'HTTP, with no consumer',             sub { buy_over_http(shop(0)) }),
                seckill('slow', 'HTTP, with a receiver that takes 50 ms', sub { beside_slow_receiver(0) }),
            ],
            claims => [
                claim('Webhooks a second during a rush', figure('slow', 'facts', 'events_a_second_in_rush'), at_least => 1000),
                claim('HTTP orders beside those webhooks / with no consumer',  ratio('slow', 'alone'), at_least => 0.8),
                claim('HTTP orders beside a dead receiver / with no consumer', ratio('dead', 'alone'), at_least => 0.8),
            ],
        },
        {
            name      => 'webhooks-all',
            title     => 'Until all 100,000 webhooks have arrived',
            repeats   => 1,
            workloads => [ seckill('slow', 'HTTP, with a receiver that takes 50 ms', sub { beside_slow_receiver('all') }) ],
            claims    => [
                claim('Webhooks a second, to a receiver that takes 50 ms', figure('slow', 'facts', 'events_a_second'), at_least => 1000),
            ],
        },
    );
}

1;
