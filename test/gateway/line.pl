# A draw and a presale, as buyers, operators and a doubter see them.
use strict;
use warnings;

use Digest::SHA qw(sha256_hex);
use Seckill::Cluster;
use Seckill::Gateway qw(eventually verdict_of);
use Test::More;

my $node    = Seckill::Cluster->start_new('shop');
my $gateway = Seckill::Gateway->start($node, admin => 1);

sub admin {
    my ($method, $path, $body) = @_;
    return $gateway->admin($method, "/v1/admin$path", $body ? (json => $body) : ());
}

sub ask {
    my ($buyer, $method, $path, $body) = @_;
    return $gateway->request($method, "/v1/sales$path", buyer => $buyer, $body ? (json => $body) : ());
}

my ($commitment, $ticket);

subtest 'before the opening' => sub {
    admin(POST => '/groups',
        { group_id => 10, name => 'Runner', allocation => 'draw', beacon => 'round 7', hold => 900, starts_at => '2099-01-01T00:00:00Z' });
    admin(POST => '/sales', { sale_id => $_, name => "Size $_", stock => 1, group_id => 10 }) for 41, 42;
    admin(POST => '/sales', { sale_id => 1, name => 'Kettle', stock => 5, invite_only => \1 });
    is(admin(POST => '/sales', { sale_id => 2, name => 'x', stock => 1, allocation => 'room' })->{json}{member},
        'pace', 'a room needs a pace');

    my $draw = ask(undef, GET => '/41/draw')->{json};
    is_deeply([ @$draw{qw(sale_id beacon secret)} ], [ 10, 'round 7', undef ], 'a size shows its group\'s draw');
    $commitment = $draw->{commitment};
    is(verdict_of(ask(undef, GET => "/1/$_")), '404 no_draw', "a plain sale has no $_") for qw(draw draw/tickets);
    is(verdict_of(ask(undef, GET => '/41/draw/tickets')), '409 not_frozen', 'the list is not public yet');
    is(verdict_of(admin(POST => '/sales/10/draw', { beacon_value => 'abc' })), '409 too_early', 'nor can it be drawn');

    $ticket = $node->sql(q{SELECT ticket FROM seckill_enter(42, 'ann')});
    $node->sql(q{SELECT seckill_enter(41, 'ann'), seckill_enter(41, 'quitter');
                 SELECT count(*) FROM seckill_enter_batch(41, ARRAY(SELECT 'fan ' || generate_series(1, 8500)))});
    is_deeply([ map { [ @$_{qw(ticket place state order)} ] } @{ ask(ann => GET => '/10/entry')->{json}{entries} } ],
        [ ([ $ticket, undef, 'waiting', undef ]) x 2 ], 'Ann has one ticket for two sizes');
    is_deeply(ask(bo => GET => '/10/entry')->{json}, { entries => [], invitation => undef }, 'Bo has none');
    is(verdict_of(ask(bo      => GET    => '/99/entry')), '404 no_such_sale', 'which is not the same as no sale');
    is(verdict_of(ask(quitter => DELETE => '/10/entry')), '200 left',         'someone leaves');
    is(verdict_of(admin(PATCH => '/sales/10', { beacon => 'round 8' })), '409 terms_fixed', 'the terms stand');
};

subtest 'an operator reads the entries' => sub {
    my $first = admin(GET => '/sales/10/entries?limit=1')->{json};
    my $rest  = admin(GET => "/sales/10/entries?limit=2&after=$first->{next}")->{json};
    is(join(q{, }, map { "$_->{buyer_id} $_->{sale_id}" } map { @{ $_->{entries} } } $first, $rest),
        'ann 41, ann 42, fan 1 41', 'page by page');
    is(scalar @{ admin(GET => '/sales/42/entries?state=waiting')->{json}{entries} }, 1, 'or for one size');
    is(admin(GET => '/sales/10/entries?after=ann')->{json}{member}, 'after', 'but not from anywhere');
    is(admin(GET => '/sales/10/stats')->{json}{waiting},            8501,    'and has their number');
};

subtest 'anyone can check the draw' => sub {
    $node->sql(q{UPDATE seckill.sale_data SET starts_at = now() WHERE sale_id = 10; UPDATE seckill.draw_data SET due_at = now()});
    is(admin(POST => '/sales/10/draw')->{json}{member}, 'beacon_value', 'it waits for the beacon');
    is(admin(POST => '/sales/10/draw', { beacon_value => 'abc' })->{json}{entries}, 8501, "it is made, try $_") for 1, 2;
    is(verdict_of(admin(POST => '/sales/10/draw', { beacon_value => 'abd' })), '409 already_drawn', 'once');

    my $draw = eventually('it is public', sub { my $now = ask(undef, GET => '/10/draw')->{json}; $now->{secret} && $now });
    my $list = ask(undef, GET => '/10/draw/tickets')->{content};
    is(sha256_hex($draw->{secret}), $commitment,             'the secret is the one committed to');
    is(sha256_hex($list),           $draw->{entries_digest}, 'the list, sent in pieces, is the frozen one');

    my $seed  = sha256_hex("$draw->{secret}:$draw->{entries_digest}:abc");
    my $ahead = grep { sha256_hex("$seed:$_") lt sha256_hex("$seed:$ticket") } split /\n/, $list;
    my $offer = eventually('Ann has an offer', sub {
        (grep { $_->{order} } @{ ask(ann => GET => '/10/entry')->{json}{entries} })[0];
    });
    is($offer->{place},        $ahead + 1, 'her place follows from them');
    is($offer->{order}{state}, 'held',     'and her entry shows the order to pay');
};

subtest 'a buyer waits for any size, and sees all of their entries' => sub {
    admin(POST => '/groups', { group_id => 20, name => 'Boot', allocation => 'waitlist', hold => 900 });
    admin(POST => '/sales', { sale_id => $_, name => "Size $_", stock => 0, group_id => 20 }) for 21, 22;
    is(join(q{ }, map { ask($_->[0], PUT => "/$_->[1]/entry")->{json}{place} } [ bo => 21 ], [ 'fan 9', 20 ], [ cy => 22 ]),
        '1 2 3', "the group's id is entered like a size's");
    is(ask(cy => GET => '/22/entry')->{json}{entries}[0]{ahead}, 1, 'only whoever wants the same units is ahead');

    $node->sql('SELECT seckill_restock(22, 1)');
    my $entries = eventually('the offer is listed', sub {
        my $listed = $gateway->request('GET', '/v1/entries', buyer => 'fan 9')->{json}{entries};
        return $listed->[0]{order} && $listed;
    });
    is_deeply([ @{ $entries->[0] }{qw(sale_id sale_name group_name state ahead)} ], [ 22, 'Size 22', 'Boot', 'offered', undef ],
        'first, under the size that came back');
    is($entries->[1]{group_name}, 'Runner', 'and then the draw');
    my $loser = $node->sql(q{SELECT max(buyer_id) FROM seckill.entries WHERE line_id = 10 AND place > 8000});
    my $lost  = eventually('a loser is not drawn', sub { (grep { $_->{not_drawn} } @{ ask($loser, GET => '/10/entry')->{json}{entries} })[0] });
    is_deeply([ @$lost{qw(state ahead)} ], [ 'waiting', undef ], 'a loser still waits, too far back for a count');
    is($gateway->request('GET', '/v1/entries')->{status}, 401, 'the list needs a buyer');
};

subtest 'a presale' => sub {
    my $invite = { buyer_ids => [ 'ann', q{"b,o"} ], starts_at => '2020-01-01T00:00:00Z' };
    is_deeply(admin(POST => '/sales/1/invitations', $invite)->{json}, { invited => 2 }, 'two are invited');
    is_deeply(ask(q{"b,o"}, GET => '/1/entry')->{json}{invitation}, { starts_at => $invite->{starts_at} }, 'and can see it');
    is_deeply(admin(POST => '/sales/1/invitations/remove', { buyer_ids => ['ann'] })->{json}, { uninvited => 1 }, 'one no more');
    is(admin(POST => '/sales/1/codes', { codes => $_ })->{json}{member}, 'codes', 'bad codes are named')
      for 'VIP', [undef], [ ['VIP'] ], [ 'x' x 65 ];
    is_deeply(admin(POST => '/sales/1/codes', { codes => ['VIP-1'], uses => undef })->{json}, { added => 1 }, 'a code');

    is(verdict_of(ask(cy => POST => '/1/redeem', { code => ' vip 1' })),                  '200 ok',           'Cy redeems it');
    is(verdict_of(ask(di => POST => '/1/redeem', { code => 'VIP-1' })),                   '409 code_used_up', 'Di is late');
    is(verdict_of(ask(di => POST => '/1/redeem', { code => 'VIP-1', buyer_id => 'cy' })), '400 invalid',      'and is not Cy');
    is_deeply(admin(GET => '/sales/1/presale')->{json}, { invitations => 2, codes => 1, uses => 1, used => 1 }, 'the counts');

    my @guesses = map { ask(ed => POST => '/1/redeem', { code => "guess $_" }) } 1 .. 6;
    is(join(q{, }, map { verdict_of($_) } @guesses[ 0, -1 ]), '403 bad_code, 429 rate_limited', 'wrong codes are counted');
    cmp_ok($guesses[-1]{headers}{'retry-after'}, '>=', 1, 'and the wait is told');
};

$node->check_ok;
done_testing;
