# An operator runs a sale through /v1/admin.
use strict;
use warnings;
use utf8;

use JSON::PP;
use Seckill::Cluster;
use Seckill::Gateway;
use Test::More;

my $node    = Seckill::Cluster->start_new( 'shop', settings => { timezone => 'Asia/Shanghai' } );
my $gateway = Seckill::Gateway->start( $node, admin => 1 );
my $big     = '9007199254740993';

sub admin {
    my ( $method, $path, $body ) = @_;
    return $gateway->admin( $method, "/v1/admin$path", $body ? ( json => $body ) : () );
}

sub refusal { my ($answer) = @_; return "$answer->{status} " . ( $answer->{json}{code} // 'no code' ) }

sub column {
    my ( $rows, $name ) = @_;
    return join q{ }, map { $_->{$name} } @$rows;
}

subtest 'a sale is set for midnight in Berlin' => sub {
    my %sale = (
        sale_id        => $big,
        name           => q{<b>水壶</b> "O'Neil"; DROP TABLE x},
        stock          => 5,
        per_buyer      => undef,
        hold           => 900,
        gate           => 'token',
        max_attempts   => 3,
        attempt_window => 2.5,
        token_ttl      => 30,
        price          => '19.90',
        currency       => 'EUR',
        details        => { description => 'Boils', weight => 1.1 },
    );
    my $answer = admin( POST => '/sales', { %sale, starts_at => '2099-11-11T00:00:00+01:00' } );
    is( $answer->{status},            201,                    'it is created' );
    is( $answer->{headers}{location}, "/v1/admin/sales/$big", 'at its own address' );
    is_deeply( { %{ $answer->{json} }{ keys %sale } }, \%sale, 'with every setting as sent' );
    like( $answer->{content}, qr/"sale_id":"$big"/, 'its id reaches JavaScript whole' );
    is(
        $node->sql(q{SELECT starts_at AT TIME ZONE 'Europe/Berlin' FROM seckill.sales}),
        '2099-11-11 00:00:00',
        'it opens then'
    );
    is_deeply( admin( GET => "/sales/$big" )->{json}, $answer->{json}, 'and reads back the same' );
    is( refusal( admin( POST => '/sales', \%sale ) ), '409 sale_exists', 'its id is taken' );
};

subtest 'a bad member is named, and changes nothing' => sub {
    my $before = admin( GET => "/sales/$big" )->{json};
    for my $case (
        [ starts_at => '2099-11-11T00:00:00',  qr/^starts_at has no UTC offset/ ],
        [ ends_at   => '2099-01-01T00:00:00Z', qr/^ends_at must be later than starts_at/ ],
        [ stock     => 100,                    qr/^stock changes only by a delta/ ],
        [ price     => '19,90',                qr/^price must be digits/ ],
        [ gate      => 'secret',               qr/^gate must be/ ],
        [ hold      => '15m',                  qr/^hold must be a number of seconds/ ],
        [ per_buyer => 0,                      qr/^per_buyer must be/ ],
        [ start_at  => '2099-11-11T00:00:00Z', qr/start_at/ ],
      )
    {
        my ( $member, $value, $detail ) = @$case;
        my $answer = admin( PATCH => "/sales/$big", { name => 'Renamed', $member => $value } );
        is( $answer->{status}, 400, "$member is refused" );
        like( $answer->{json}{detail}, $detail, 'with the reason' );
    }
    is_deeply( admin( GET => "/sales/$big" )->{json}, $before, 'the sale is as it was' );
    is(
        admin( POST => '/sales', { sale_id => 2, name => 'Mug' } )->{json}{detail},
        'stock is required.',
        'a missing one'
    );
};

subtest 'an edit from a page loaded before the rush leaves the stock alone' => sub {
    admin(
        POST => '/sales',
        { sale_id => 1, name => 'Kettle', stock => 10, hold => 900, price => 5, currency => 'usd' }
    );
    $gateway->buy( 1, $_ ) for qw(ann bo cy di);
    my $sale = admin( PATCH => '/sales/1', { name => 'Steel kettle', per_buyer => undef } )->{json};
    is_deeply(
        [ @$sale{qw(name per_buyer hold currency available held)} ],
        [ 'Steel kettle', undef, 900, 'USD', 6, 4 ],
        'only what was sent changes'
    );

    is( admin( POST => '/sales/1/restock', { delta => 5 } )->{json}{available},  11,              'a delta adds' );
    is( admin( POST => '/sales/1/restock', { delta => -1 } )->{json}{available}, 10,              'or withdraws' );
    is( refusal( admin( POST => '/sales/1/restock', { delta => -11 } ) ), '409 not_enough_stock', 'but no held unit' );
    is( admin( POST => '/sales/1/restock', $_ )->{status},                400, 'not ' . encode_json($_) ) for { }
    , { delta => 1.5 }, { stock => 20 };
};

subtest 'the sale is paused and resumed' => sub {
    is( admin( POST => '/sales/1/pause' )->{json}{state},  'paused', 'paused' );
    is( $gateway->buy( 1, 'ed' )->{json}{result},          'paused', 'for buyers too' );
    is( admin( POST => '/sales/1/resume' )->{json}{state}, 'open',   'resumed' );
};

subtest 'orders are paid and cancelled' => sub {
    my ( $ann, $bo, $cy ) =
      map { admin( GET => "/sales/1/orders?buyer_id=$_" )->{json}{orders}[0]{order_id} } qw(ann bo cy);
    my $settle = sub { admin( POST => "/sales/1/orders/$_[0]/$_[1]", $_[2] ) };

    is_deeply(
        $settle->( $ann, confirm => { payment_ref => 'pay-1' } )->{json},
        { result => 'confirmed' },
        "notice $_"
    ) for 1 .. 2;
    is( $settle->( $ann, confirm => { payment_ref => 'pay-2' } )->{json}{result}, 'refund_needed', 'a second payment' );
    is( $settle->( $bo,  'cancel' )->{json}{result}, 'cancelled', 'one goes back on sale' );
    is( $settle->( $cy, cancel => { restock => JSON::PP::false } )->{json}{result}, 'cancelled', 'one is written off' );
    is( $node->stock(1), '11|1|1', 'the stock shows it' );

    is( refusal( $settle->( $big, $_ ) ), '404 no_such_order', "$_ of no order" ) for qw(confirm cancel);
    is( refusal( $settle->( $ann, cancel  => { restock     => 'no' } ) ),      '400 invalid', 'restock is a boolean' );
    is( refusal( $settle->( $ann, confirm => { payment_ref => 'x' x 300 } ) ), '400 invalid', 'a reference is short' );
};

subtest 'lists are paged and filtered' => sub {
    for my $sort (qw(oldest newest)) {
        my $first = admin( GET => "/sales/1/orders?limit=2&sort=$sort" )->{json};
        my $rest  = admin( GET => "/sales/1/orders?limit=2&sort=$sort&after=$first->{next}" )->{json};
        is(
            column( [ @{ $first->{orders} }, @{ $rest->{orders} } ], 'order_id' ),
            $node->sql(
                    q{SELECT string_agg(order_id::text, ' ' ORDER BY order_id }
                  . ( $sort eq 'newest' ? 'DESC' : 'ASC' )
                  . ') FROM seckill.orders'
            ),
            "$sort first"
        );
        is( $rest->{next}, undef, 'and no page after the last' );
    }
    is( column( admin( GET => '/sales/1/orders?state=Held' )->{json}{orders}, 'buyer_id' ), 'di', 'by state' );
    is_deeply(
        admin( GET => '/sales/1/orders?buyer_id=%27%20OR%20%27%27%3D%27' )->{json},
        { orders => [], next => undef },
        'a buyer id is only text'
    );
    is( admin( GET => "/sales/1/orders?$_" )->{status}, 400, "not $_" )
      for qw(state=paid limit=0 limit=1001 after=x sort=up);

    is( admin( GET => '/sales?limit=1' )->{json}{next},                       1,    'the sales too' );
    is( column( admin( GET => '/sales?after=1' )->{json}{sales}, 'sale_id' ), $big, 'page by page' );
};

subtest 'the dashboard has its figures' => sub {
    my $stats = admin( GET => '/sales/1/stats' )->{json};
    is_deeply( [ @$stats{qw(available held sold)}, @{ $stats->{calls} }{qw(ok paused)} ], [ 11, 1, 1, 4, 1 ], 'stats' );

    my $latency   = admin( GET => '/gateway' )->{json}{latency};
    my $purchases = 0;
    $purchases += $_ for @{ $latency->{counts} };
    is( $purchases,                     5,                             'every purchase has its latency' );
    is( scalar @{ $latency->{counts} }, @{ $latency->{bounds_s} } + 1, 'with a bucket above the last bound' );

    my $changes = admin( GET => '/sales/1/changes?limit=2' )->{json};
    is( column( $changes->{changes}, 'action' ),     'resume pause',      'the latest changes' );
    is( column( $changes->{changes}, 'changed_by' ), 'operator operator', 'by the operators\' own role' );
    is( admin( GET => "/sales/1/changes?after=$changes->{next}" )->{json}{changes}[-1]{action},
        'create', 'back to the first' );
    is_deeply( admin( GET => '/sales/1/check' )->{json}, { problems => [] }, 'the check finds nothing' );
};

my @sale_routes = (
    [ GET    => q{} ],
    [ PATCH  => q{}, { name => 'x' } ],
    [ DELETE => q{} ],
    [ POST   => '/restock', { delta => 1 } ],
    ( map { [ POST => "/$_" ] } qw(pause resume close) ),
    ( map { [ GET  => "/$_" ] } qw(orders orders.csv check changes stats) ),
);

subtest 'the sale is closed and deleted' => sub {
    is( admin( POST => '/sales/1/close' )->{json}{state}, 'ended',          'closed' );
    is( refusal( admin( DELETE => '/sales/1' ) ),         '409 live_holds', 'it stays while Di may pay' );
    $node->sql(q{SELECT seckill_cancel(1, order_id) FROM seckill.orders WHERE state = 'held'});
    is( refusal( admin( DELETE => '/sales/1' ) ), '409 refunds_due', 'and while a refund is due' );
    $node->sql(q{SELECT seckill_refunded(refund_id, 'bank-' || refund_id) FROM seckill.refunds});
    my $sold = admin( GET => '/sales/1' )->{json}{sold};
    is( admin( DELETE => "/sales/1?if_sold=$sold" )->{status},   204,                'and then goes' );
    is( refusal( admin( $_->[0], "/sales/1$_->[1]", $_->[2] ) ), '404 no_such_sale', "$_->[0] $_->[1]" )
      for grep { $_->[1] ne '/changes' } @sale_routes;
    is( admin( GET => '/sales/1/changes' )->{json}{changes}[0]{action}, 'drop', 'its record of changes stays' );
    is( refusal( admin( GET => '/sales/404/changes' ) ), '404 no_such_sale',    'a sale that never was has none' );
};

subtest 'every route needs the token' => sub {
    my $without = Seckill::Gateway->start($node);
    for my $route (
        [ GET  => '/sales' ],
        [ POST => '/sales' ],
        [ GET  => '/gateway' ],
        map { [ $_->[0], "/sales/$big$_->[1]" ] } @sale_routes,
        map { [ POST => "/orders/1/$_" ] } qw(confirm cancel)
      )
    {
        my @route = ( $route->[0], "/v1/admin$route->[1]" );
        is(
            join( q{ },
                map { $_->{status} } $gateway->admin( @route, headers => { Authorization => 'Bearer ' . 'x' x 64 } ),
                $gateway->admin( @route, headers => { Authorization => q{} } ),
                $gateway->request(@route),
                $without->admin(@route) ),
            '401 401 404 404',
            "@route: a wrong token, none, the buyers' port, a gateway without one"
        );
    }
};

subtest 'a restock that was made is never reported as refused' => sub {
    $node->sql('REVOKE SELECT ON seckill.sales FROM operator');
    my $answer = admin( POST => "/sales/$big/restock", { delta => 1 } );
    is( refusal($answer),   '500 database_error', 'if the sale cannot be read back' );
    is( $node->stock($big), '5|0|0',              'the restock is undone' );
};

subtest 'the database\'s own words stay in the log' => sub {
    $node->sql(q{SELECT seckill_revoke('operator', 'manage')});
    my $answer = admin( POST => "/sales/$big/pause" );
    is( $answer->{status}, 500, 'a role without access fails' );
    unlike( $answer->{content}, qr/permission|seckill_pause/, 'without saying why' );
    like( $gateway->log_text, qr/permission denied/, 'except in the log' );
};

done_testing();
