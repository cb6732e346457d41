# An operator's JSON becomes the arguments of the SQL functions, whatever those are.
use strict;
use warnings;

use Seckill::Cluster;
use Seckill::Gateway qw(verdict_of);
use Test::More;

my $node    = Seckill::Cluster->start_new('shop', settings => { timezone => 'Asia/Shanghai', datestyle => 'German' });
my $gateway = Seckill::Gateway->start($node, admin => 1);

# JSON is written here with single quotes.
sub send_text {
    my ($method, $path, $text) = @_;
    return $gateway->admin($method, "/v1/admin$path", content => $text =~ tr/'/"/r);
}

sub alter { my ($members) = @_; return send_text(PATCH => '/sales/1', "{$members}") }

subtest 'ordinary variations mean the same' => sub {
    my $sale = send_text(POST => '/sales', "\xEF\xBB\xBF {'sale_id': 1.0, 'name': ' Kettle ', 'stock': 1e3, 'gate': null}\n");
    is_deeply([ @{ $sale->{json} }{qw(sale_id name stock gate)} ], [ 1, 'Kettle', 1000, 'open' ], 'in a new sale');
    $sale = alter(q{'gate': ' Captcha', 'currency': 'eur', 'per_buyer': ' 2 ', 'hold': '90', 'price': 19.90});
    is_deeply([ @{ $sale->{json} }{qw(gate currency per_buyer hold price)} ], [ 'captcha', 'EUR', 2, 90, '19.90' ],
        'and in a change');
    is(alter("'starts_at': '$_'")->{json}{starts_at}, '2030-11-10T23:00:00Z', "midnight in Berlin is $_")
      for '2030-11-11T00:00:00+01:00', '2030-11-10t23:00:00.000z', ' 2030-11-11 00:00:00+01\n', '2030-11-11T00:00+01:00',
      '2030-11-11 04:30:00 +0530', '2030-11-10T19:30:00.0-03:30';
};

subtest 'null clears what can be cleared' => sub {
    alter(q{'ends_at': '2031-01-01T00:00:00.25Z', 'details': {'a': 1}});
    my $sale = alter(q{'starts_at': null, 'ends_at': null, 'hold': null, 'details': null})->{json};
    is_deeply([ @$sale{qw(starts_at ends_at hold details)} ], [ undef, undef, undef, {} ], 'times, hold and details');
};

subtest 'a bad member is named, with the reason' => sub {
    my $before = send_text(GET => '/sales/1', q{})->{content};
    for my $case (
        [ sale_id      => '2',                           qr/cannot be changed/ ],
        [ name         => 'null',                        qr/must not be null/ ],
        [ name         => q{'  '},                       qr/must not be empty/ ],
        [ name         => '5',                           qr/must be a string/ ],
        [ ends_at      => '1920582000',                  qr/RFC 3339/ ],
        [ ends_at      => q{'tomorrow'},                 qr/RFC 3339/ ],
        [ ends_at      => q{'2030-11-11T24:00:00Z'},     qr/RFC 3339/ ],
        [ ends_at      => q{'2030-11-11T00:00:00 CET'},  qr/RFC 3339/ ],
        [ ends_at      => q{'2030-11-11 00:00 UTC+8'},   qr/RFC 3339/ ],
        [ ends_at      => q{'2030-11-11 00:00 '},        qr/no UTC offset/ ],
        [ ends_at      => q{'2030-02-29T00:00:00Z'},     qr/exists/ ],
        [ ends_at      => q{'2030-11-11T00:00+25:00'},   qr/exists/ ],
        [ ends_at      => q{'0030-11-11T00:00:00Z'},     qr/years/ ],
        [ per_buyer    => '0',                           qr/at least 1/ ],
        [ per_buyer    => '1.5',                         qr/whole/ ],
        [ per_buyer    => '-2147483647',                 qr/not negative/ ],
        [ max_attempts => '2147483648',                  qr/at most 2147483647/ ],
        [ hold         => '0',                           qr/positive/ ],
        [ token_ttl    => '1e300',                       qr/seconds/ ],
        [ price        => q{'NaN'},                      qr/decimal point/ ],
        [ price        => '-1',                          qr/decimal point/ ],
        [ price        => 'true',                        qr/decimal point/ ],
        [ details      => '[]',                          qr/object/ ],
        [ colour       => q{'red'},                      qr/unknown member/ ],
      )
    {
        my ($member, $value, $reason) = @$case;
        my $answer = alter("'$member': $value");
        like(verdict_of($answer) . " $answer->{json}{member}: $answer->{json}{detail}",
            qr/^400 invalid $member: .*$reason/, "$member: $value");
    }
    is(verdict_of(send_text(PATCH => '/sales/1', $_)), '400 bad_json', 'not ' . substr $_, 0, 40)
      for '[]', '{', q{{'name': 'a', 'name': 'b'}}, q{{'details': {'x': [{'a': 1, 'a': 2}]}}}, q{{'name': '\u0000'}},
      q{{'price': 1e999999}}, q({'details': ) . '[' x 100_000;
    is(send_text(GET => '/sales/1', q{})->{content}, $before, 'and nothing has changed');
};

subtest 'HTTP takes what SQL takes' => sub {
    my $name = 'n' x 1024;
    is(verdict_of(alter("'name': '$name', 'gate': 'open'")), '200 ', 'a long name');
    is(alter("'name': '${name}n'")->{json}{member}, 'name', 'and no more than SQL');

    my $order = $gateway->buy(1, 'ann')->{json}{order_id};
    my $reference = 'r' x 200;
    is(verdict_of(send_text(POST => "/sales/1/orders/$order/confirm", "{'payment_ref': '$reference'}")),
        '200 confirmed', 'a payment reference of 200 bytes');

    my $number = '123456789012345678901234567890.1234567890123456789';
    alter("'details': {'serial': $number}");
    like($gateway->request('GET', '/v1/sales/1')->{content}, qr/"serial": ?\Q$number\E\}/, 'every digit of a number');
};

subtest 'a new argument needs no other change' => sub {
    $node->sql(<<~'SQL');
        ALTER FUNCTION seckill_pause RENAME TO old_pause;
        CREATE FUNCTION seckill_pause(sale_id bigint, reason text DEFAULT NULL) RETURNS void LANGUAGE sql
        RETURN seckill_alter_sale(sale_id, name => reason);
        SQL
    is(send_text(POST => '/sales/1/pause', q{{'reason': 'Lunch'}})->{json}{name}, 'Lunch', 'it is passed on');
};

done_testing;
