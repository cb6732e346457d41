# One gateway posts events to a receiver that verifies them with standardwebhooks, from node_modules.
use strict;
use warnings;

use Test::More;

use IO::Socket::IP;
use MIME::Base64 qw(encode_base64);
use Seckill::Certificate;
use Seckill::Child;
use Seckill::Cluster;
use Seckill::Gateway qw(eventually verdict_of);
use Seckill::Receiver;

my $shop     = Seckill::Cluster->start_new('shop');
my $receiver = Seckill::Receiver->start;
$shop->sql(q{SELECT seckill_create_sale(1, 'Kettle "Über" 秒杀', 1000, hold => '1 hour', price => 19.90, currency => 'EUR')});
my $gateway = $receiver->gateway($shop);

sub buy_and_pay {
    my ($buyer) = @_;
    return $shop->sql("SELECT seckill_confirm(1, order_id, 'paid by $buyer') FROM seckill_execute(1, '$buyer')");
}

sub troubles {
    my ($count) = @_;
    return eventually("$count deliveries are in trouble",
        sub { my $list = $gateway->admin('GET', '/v1/admin/deliveries')->{json}; @{ $list->{deliveries} } == $count && $list });
}

sub act {
    my ($action, $delivery) = @_;
    return verdict_of($gateway->admin('POST', "/v1/admin/sales/1/deliveries/$delivery->{event_id}/$action"));
}

sub wait_until_all_sent {
    return $shop->wait_until('SELECT max(lag) = 0 AND NOT EXISTS (TABLE seckill.deliveries) FROM seckill.consumers');
}

subtest 'an order is bought, paid and cancelled' => sub {
    buy_and_pay('ann');
    $shop->sql(q{SELECT seckill_cancel(1, order_id) FROM seckill_result(1, 'ann')});
    like($receiver->wait_for(ann => 4), qr/\Acreated confirmed (cancelled refund_due|refund_due cancelled)\z/, 'its events come signed and in order');
    my ($post) = $receiver->posts('ann');
    is_deeply([ @{$post}{qw(path media)}, @{ $post->{data} }{qw(sale_name amount currency)} ],
        [ '/events', 'application/json', "Kettle \"\N{U+dc}ber\" \N{U+79d2}\N{U+6740}", '19.90', 'EUR' ], 'with all that a mailer needs');
    like("$post->{id} $post->{timestamp}", qr/\Aevt_1_\d+ \d{4}-\d\d-\d\dT[\d:.]+Z\z/, 'an id without a dot, and the time of the event');
    wait_until_all_sent();
    is($gateway->metric('webhooks_total'), 4, 'each is sent once, and nothing is kept');
};

subtest 'the receiver always refuses two buyers' => sub {
    $receiver->obey(answers => { bob => 500, cat => 302 });
    buy_and_pay($_) for qw(bob cat dan);
    is($receiver->wait_for(dan => 2), 'created confirmed', 'another order is not held up');
    my $list = troubles(4);
    my ($bob, $bob_paid, $cat) = @{ $list->{deliveries} };
    is_deeply([ map { "$_->{kind} $_->{state} " . ($_->{last_error} // q{-}) } @{ $list->{deliveries} } ],
        [ map { ("created failing The receiver answered $_", 'confirmed blocked -') } 500, 302 ], 'the operator sees why');
    is($list->{oldest_at}, $bob->{occurred_at}, 'and since when');
    my $page = $gateway->admin('GET', '/v1/admin/deliveries?limit=2')->{json};
    is($gateway->admin('GET', "/v1/admin/deliveries?after=$page->{next}")->{json}{deliveries}[0]{event_id}, $cat->{event_id}, 'in pages');

    is(act(retry => $bob_paid), '409 blocked', 'an event cannot be sent ahead of its turn');
    is(act(retry => $bob),      '200 due',     'the first can be tried now');
    eventually('it is tried again', sub { $receiver->posts('bob') >= 2 });
    is_deeply([ grep { $_->{id} ne "evt_1_$bob->{event_id}" } $receiver->posts('bob') ], [], 'under the same id, and alone');

    # Days of failure later, no try comes by itself while this test runs.
    eventually('both rest', sub { $shop->sql(<<~'SQL') eq '2' });
        WITH put_off AS (UPDATE seckill.delivery_data SET attempts = 1000, due_at = now() + '1 hour'
                         WHERE attempts > 0 AND NOT is_leased RETURNING 1) SELECT count(*) FROM put_off
        SQL
    act(retry => $bob);
    $shop->wait_until(q{SELECT count(*) = 1 FROM seckill.deliveries
                        WHERE attempts = 1001 AND next_attempt_at BETWEEN now() + '40 min' AND now() + '1 hour'});
    pass('the pause grows to an hour, and the event is never given up');
    like($shop->sql(q{UPDATE seckill.delivery_data SET occurred_at = occurred_at - interval '1 day';
                      SELECT detail FROM seckill_health() WHERE problem = 'webhook_behind'}), qr/receiver answered/, 'health tells of it');

    $receiver->obey(answers => {});
    is(act(skip => $cat), '200 skipped',          'the operator skips one');
    is(act($_   => $cat), '404 no_such_delivery', "after which there is nothing to $_") for qw(skip retry);
    is($receiver->wait_for(cat => 1), 'confirmed', 'and the next of its order follows');
    is($gateway->admin('POST', '/v1/admin/deliveries/retry')->{json}{deliveries}, 1, 'the rest are retried together');
    is($receiver->wait_for(bob => 2), 'created confirmed', 'and arrive in order');
    is_deeply([ grep { $_->{path} ne '/events' } $receiver->posts ], [], 'no redirect was followed');
};

subtest 'a buyer is erased while their event waits' => sub {
    $receiver->obey(answers => { '*' => 503 });
    buy_and_pay('eve');
    troubles(2);
    $shop->sql(q{SELECT seckill_forget('eve')});
    is($shop->sql(q{SELECT count(*) FROM seckill.deliveries WHERE data ->> 'buyer_id' LIKE 'forgotten-%'}), 2, 'it has their new name');
    $receiver->obey(answers => {});
    $shop->sql('SELECT seckill_retry_deliveries()');
    wait_until_all_sent();
};

subtest 'the receiver is down, and then comes back' => sub {
    $gateway->stop;
    my $closed = IO::Socket::IP->new(LocalHost => '127.0.0.1', Proto => 'tcp') or BAIL_OUT("cannot take a port: $@");
    $gateway = $receiver->gateway($shop, 'webhook-url' => 'http://127.0.0.1:' . $closed->sockport, 'webhook-connections' => 3);
    is($shop->buy_many(1, 1, 600), 'ok|600', 'a crowd buys');
    is($gateway->buy(1, 'gil')->{status}, 201, 'and so does a buyer at this gateway');
    $gateway->wait_for_metric('webhook_failures_total', 3);
    my $list = eventually('failures show', sub { my $json = $gateway->admin('GET', '/v1/admin/deliveries')->{json}; $json->{deliveries}[0] && $json });
    is($list->{waiting}, 601, 'every event waits');
    like($list->{deliveries}[0]{last_error}, qr/connect/, 'for a reason that is named');
    $gateway->stop;

    $gateway = $receiver->gateway($shop);
    $shop->sql('SELECT seckill_retry_deliveries()');
    wait_until_all_sent();
    is(scalar(grep { $_->{data}{buyer_id} =~ /\A\d+\z/ } $receiver->posts), 600, 'none is lost');
};

subtest 'the secret changes without a gap, and only some kinds are wanted' => sub {
    my $new = 'whsec_' . encode_base64('n' x 64, q{});
    $gateway->stop;
    $gateway = $receiver->gateway($shop, secret => "$new " . Seckill::Receiver::SECRET, 'webhook-kinds' => 'confirmed, refund_due');
    buy_and_pay('hal');
    is($receiver->wait_for(hal => 1), 'confirmed', 'a receiver with the old secret takes a post');
    $receiver->obey(secret => $new);
    buy_and_pay('ida');
    is($receiver->wait_for(ida => 1), 'confirmed', 'and so does one with the new');
    is_deeply([ grep { $_->{answer} eq '401' } $receiver->posts ], [], 'no signature was ever refused');
};

subtest 'a gateway that is stopped finishes its posts' => sub {
    $receiver->obey(answers => { jon => 'hang' });
    buy_and_pay('jon');
    eventually('the post hangs', sub { scalar $receiver->posts('jon') });
    kill 'TERM', $gateway->pid;
    eventually('the gateway drains', sub { $gateway->log_text =~ /draining/ });
    $receiver->obey(answers => {});
    $gateway->stop(0);
    is($shop->sql('SELECT count(*) FROM seckill.deliveries'), 0, 'and records how they ended');
};

subtest 'a receiver\'s certificate is checked' => sub {
    my $certificate = Seckill::Certificate->new;
    my $secure      = Seckill::Receiver->start($certificate);
    $gateway = $secure->gateway($shop, 'webhook-ca-file' => $certificate->root);
    $shop->buy(1, 'kai');
    is($secure->wait_for(kai => 1), 'created', 'an event arrives over HTTPS');
    unlink $certificate->root;
    $shop->buy(1, 'kit');
    is($secure->wait_for(kit => 1), 'created', 'and a new connection does not read the trusted certificates again');
    $gateway->stop;

    $gateway = $secure->gateway($shop);
    $shop->buy(1, 'kim');
    like(troubles(1)->{deliveries}[0]{last_error}, qr/certificate/, 'nothing is sent to one that nobody vouches for');
    $gateway->stop;
    $shop->sql(q{SELECT seckill_unsubscribe('seckill-gateway')});
    is($shop->sql('SELECT count(*) FROM seckill.deliveries'), 0, 'unsubscribing deletes what waits');
};

is( $shop->sql(q{BEGIN; DROP TRIGGER notice_emptying ON seckill.sale_data;
                 SELECT FROM seckill_deliver(); SELECT count(*) FROM seckill.consumers; ROLLBACK}),
    0, 'a gateway writes nothing into a copy that is not yet restored whole');

subtest 'a setting that cannot work is refused' => sub {
    my %wrong = (
        'whsec_ and the base64'   => [ secret          => 'a plain password that is long enough' ],
        'of 24 to 64 bytes'       => [ secret          => 'whsec_c2hvcnQ=' ],
        'must start with https'   => [ 'webhook-url'   => 'shop.example/events' ],
        'cannot read.*ca-file'    => [ 'webhook-ca-file' => 'no/such.pem' ],
        'cannot subscribe.*kinds' => [ 'webhook-kinds' => 'created,shipped' ],
    );
    for my $message (sort keys %wrong) {
        my %options = (secret => Seckill::Receiver::SECRET, 'webhook-url' => $receiver->{url}, @{ $wrong{$message} });
        my $secret  = delete $options{secret};
        my $child = Seckill::Child->start(
            [ Seckill::Gateway::program(), '--listen=127.0.0.1:0', '--admin-listen=127.0.0.1:0', map { "--$_=$options{$_}" } keys %options ],
            env => {
                SECKILL_JWT_SECRET     => Seckill::Gateway::JWT_SECRET,
                SECKILL_WEBHOOK_SECRET => $secret,
                map { $_ => $shop->connstr('postgres') . ' user=operator' } qw(SECKILL_DATABASE SECKILL_ADMIN_DATABASE)
            });
        isnt($child->stop(0), 0, 'the gateway ends');
        like($child->output, qr/$message/, "and says: $message");
    }
};

$shop->check_ok;
done_testing;
