# The lists of a shop with a past: filtered, sorted and bounded.
use strict;
use warnings;

use Seckill::Cluster;
use Seckill::Gateway qw(verdict_of);
use Test::More;

my $node    = Seckill::Cluster->start_new('shop', settings => { timezone => 'Asia/Shanghai' });
my $gateway = Seckill::Gateway->start($node, admin => 1);

sub public { my ($path) = @_; return $gateway->request('GET', "/v1$path") }
sub admin  { my ($path) = @_; return $gateway->admin('GET', "/v1/admin$path") }

# The ids on each page of a list, such as "1 2|3".
sub pages {
    my ($get, $path, $list, $key) = @_;
    my ($after, @pages) = (q{});
    while (defined $after) {
        my $page = $get->("$path&after=$after")->{json};
        push @pages, join q{ }, map { $_->{ $key // 'sale_id' } } @{ $page->{ $list // 'sales' } };
        $after = $page->{next};
    }
    return join q{|}, @pages;
}

$node->sql(<<~'SQL');
    SELECT seckill_create_sale(1, 'Last year''s kettle', 5, '2020-01-01', '2020-01-02'),
           seckill_create_sale(2, 'Toaster', 5, '2099-01-01 00:00:00.000001'),
           seckill_create_sale(3, 'Steel KETTLE', 5, '2021-01-01', '2098-01-01'),
           seckill_create_sale(4, 'Mug', 0, '2021-01-01'),
           seckill_create_sale(5, '100% wool', 5, '-infinity'),
           seckill_create_sale(6, 'Teapot', 5, '2099-01-01');
    SQL

subtest 'a buyer sees what is on and what is coming' => sub {
    is(pages(\&public, '/sales?state=Open,+scheduled&sort=starts_at&limit=1'), '5|3|6|2', 'by their start');
    is(pages(\&public, '/sales?sort=-starts_at&limit=3'), '2 6 4|3 1 5', 'or the latest first, across a tie');
    is(pages(\&public, '/sales?sort=ends_at&limit=4'),    '1 3 2 4|5 6', 'or by their end');
    is(pages(\&public, '/sales?state=ended,sold_out'),    '1 4',         'and what is over, if they ask');
    is(public('/sales?state=open&limit=1000')->{status},  200,           'the current list fits one request');
};

subtest 'a filter that is not understood is refused' => sub {
    for my $query (qw(status=open state=on sort=price name=mug after=3&sort=ends_at), 'sort=starts_at,ends_at') {
        my $answer = public("/sales?$query");
        is(verdict_of($answer) . " $answer->{json}{member}", '400 invalid ' . $query =~ s/=.*//r, $query);
    }
};

subtest 'buyers and operators search' => sub {
    is(pages(\&public, '/sales?q=Kettle&state=open'), '3', 'a buyer, by a part of the name');
    is(pages(\&admin, '/sales?q=+kettle+'),          '1 3', 'by a part of the name');
    is(pages(\&admin, '/sales?q=kettle&state=open'), '3',   'among the current ones');
    is(pages(\&admin, '/sales?q=4'),                 '4',   'by id');
    is(pages(\&admin, '/sales?q=%25'),               '5',   'and a percent sign is only text');
};

subtest 'the newest orders come first, whatever their ids' => sub {
    $node->sql(q{SELECT seckill_create_sale(7, 'Socks', 9, per_buyer => NULL)});
    my $early = $node->session;
    my $ann   = $early->query_safe(q{SELECT order_id FROM seckill_execute(7, 'ann')});
    $node->buy(7, 'bo');
    $early->query_safe(q{SELECT seckill_execute(7, 'cy')});
    $early->quit;
    $node->buy(7, $ann);

    my $buyers = sub { pages(\&admin, "/sales/7/orders?$_[0]", 'orders', 'buyer_id') };
    is($buyers->('sort=newest'),         "$ann bo cy ann",  'ids are handed out in blocks');
    is($buyers->('sort=latest&limit=2'), "$ann cy|bo ann",  'so time is another order');
    is($buyers->('q=bo%20%0A'),          'bo',              'a pasted buyer is found');
    is($buyers->("q=%23$ann"),           'ann',             'and an order number');
    is($buyers->("q=$ann"),              "ann $ann",        'which may also be a buyer');
    is($buyers->('q=nobody'),            q{},               'or nothing');
};

subtest 'large details make short pages' => sub {
    $node->sql(<<~'SQL');
        SELECT seckill_create_sale(id, 'Poster', 1, '2050-01-01', details => jsonb_build_object('picture', repeat('x', 600000)))
        FROM generate_series(11, 15) id
        SQL
    is(pages(\&public, '/sales?state=scheduled'), '2 6 11 12|13 14|15', 'and none is lost between them');
};

subtest 'the current list does not read the past' => sub {
    $node->sql(<<~'SQL');
        SELECT count(seckill_create_sale(id, 'Old', 1, '2001-01-01', '2001-01-02')) FROM generate_series(-2000, -1) id;
        ANALYZE
        SQL
    for my $sort (qw(sale_id starts_at)) {
        my $rows_read = $node->sql(<<~"SQL");
            BEGIN;
            SELECT FROM seckill_http.list_sales('{"query": {"state": "open,paused", "sort": "$sort", "limit": "1"}}', NULL);
            SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables
            SQL
        cmp_ok($rows_read, '<', 500, "sorted by $sort");
    }
};

done_testing;
