# Webhooks through the router. The receiver needs node_modules.
use strict;
use warnings;

use Test::More;

use List::Util qw(uniq);
use Seckill::Gateway qw(eventually verdict_of);
use Seckill::Receiver;
use Seckill::Router;

my $router = Seckill::Router->start_new(shards => 2);
my @sales  = map { ($router->sale_ids_on($_))[0] } 0, 1;
$router->sql("SELECT seckill_create_sale($_, 'Kettle', 100, hold => '1 hour')") for @sales;
my $receiver = Seckill::Receiver->start;
my $gateway  = $receiver->gateway($router, 'webhook-connections' => 4);

sub buy_and_pay {
    my ($sale_id, $buyer) = @_;
    return $router->sql("SELECT seckill_confirm($sale_id, order_id, '$buyer') FROM seckill_execute($sale_id, '$buyer')");
}

# The first events of the two shards have the same numbers.
$receiver->obey(answers => { bob => 500 });
buy_and_pay($sales[1], 'bob');
buy_and_pay($sales[0], 'ann');
is($receiver->wait_for(ann => 2), 'created confirmed', 'one shard\'s events arrive');
my $list = eventually('two wait', sub { my $json = $gateway->admin('GET', '/v1/admin/deliveries')->{json}; $json->{waiting} == 2 && $json->{deliveries}[1] && $json });
is_deeply([ map { "$_->{sale_id} $_->{state}" } @{ $list->{deliveries} } ], [ "$sales[1] failing", "$sales[1] blocked" ], 'and do not pass for the other\'s');
is(scalar(uniq map { $_->{id} } $receiver->posts), 3, 'no two events share an id');

is(verdict_of($gateway->admin('POST', "/v1/admin/sales/$sales[1]/deliveries/$list->{deliveries}[0]{event_id}/skip")), '200 skipped', 'an event is skipped on its shard');
$receiver->obey(answers => {});
is($gateway->admin('POST', '/v1/admin/deliveries/retry')->{status}, 200, 'and all are retried on every shard');
like($receiver->wait_for(bob => 1), qr/confirmed/, 'the next one follows');

$router->buy_many($_, 1, 20) for @sales;
is($receiver->wait_for(20 => 2), 'created created', 'a backlog on both shards is worked off');

$router->shard(0)->stop;
buy_and_pay($sales[1], 'cat');
is($receiver->wait_for(cat => 2), 'created confirmed', 'a shard that is down holds up no other');

done_testing;
