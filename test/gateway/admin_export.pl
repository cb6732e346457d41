# An operator exports and checks a sale while payments keep coming.
use strict;
use warnings;

use IO::Socket::IP;
use Seckill::Cluster;
use Seckill::Gateway qw(answer);
use Test::More;

# Neither the worker nor the gateway may sweep, since that would queue for the locks counted below.
my $node = Seckill::Cluster->start_new( 'shop', settings => { 'seckill.expiry_worker' => 'off', autovacuum => 'off' } );
$node->sql(q{CREATE OR REPLACE FUNCTION seckill_has_worker() RETURNS boolean RETURN true});
my $gateway = Seckill::Gateway->start( $node, admin => 1 );
my $lock    = $node->session;
my $header  = "\xEF\xBB\xBFsale_id,order_id,buyer_id,request_id,quantity,price,currency,state,"
  . "created_at,expires_at,payment_ref,paid_at,written_off,basket_id,returned,cancelled_at,units\r\n";

sub export {
    my ( $sale_id, $columns ) = @_;
    return $gateway->admin( 'GET', "/v1/admin/sales/$sale_id/orders.csv" . ( $columns ? "?columns=$columns" : q{} ) );
}

sub begin {
    my ($path) = @_;
    my $socket = IO::Socket::IP->new( $gateway->admin_url =~ s{^http://}{}r ) or die "cannot connect: $@";
    print {$socket}
      Seckill::Gateway::format_request( 'GET', $path,
        headers => { Connection => 'close', Authorization => 'Bearer ' . Seckill::Gateway::ADMIN_TOKEN } );
    return $socket;
}

sub sell {
    my ( $sale_id, $count ) = @_;
    return $node->sql(
        qq{SELECT seckill_create_sale($sale_id, 'Kettle', $count, hold => '1 hour');
           SELECT count(*) FROM generate_series(0, $count - 1, 1000) start, seckill_execute_batch($sale_id,
               ARRAY(SELECT 'buyer ' || n FROM generate_series(start + 1, least(start + 1000, $count)) n))}
    );
}

subtest 'what buyers wrote stays text in a spreadsheet' => sub {
    $node->sql(q{SELECT seckill_create_sale(9007199254740993, 'Kettle', 9, price => 19.90, currency => 'EUR')});
    is( export('9007199254740993')->{content}, $header, 'a sale without orders has the header alone' );

    $node->sql(
        q{SELECT seckill_execute(9007199254740993, '=1+1', request_id => E'a,"b"\nc');
                 SELECT seckill_execute(9007199254740993, U&'\5F20\4E09', request_id => '007')}
    );
    my $answer = export('9007199254740993');
    is( $answer->{headers}{'content-type'}, 'text/csv; charset=utf-8', 'it is CSV' );
    is(
        $answer->{headers}{'content-disposition'},
        'attachment; filename="sale-9007199254740993-orders.csv"',
        'to be saved'
    );
    is(
        $answer->{content} =~ s/\d{4}-\d\d-\d\dT[\d:.]+Z/TIME/gr,
        $header
          . qq{"'9007199254740993",1,"'=1+1","a,""b""\nc",1,19.90,EUR,confirmed,TIME,,,,false,,0,,\r\n}
          . qq{"'9007199254740993",2,\xE5\xBC\xA0\xE4\xB8\x89,"'007",1,19.90,EUR,confirmed,TIME,,,,false,,0,,\r\n},
        'with no formula and no digit lost'
    );
};

subtest 'no text becomes a number, and no price grows a thousandfold' => sub {
    $node->sql(
        q{SELECT seckill_create_sale(2, 'Dates', 20, per_buyer => 3, price => 12.500, currency => 'KWD');
          SELECT seckill_execute(2, buyer, quantity => 3) FROM unnest('{12e3,1.10,1/2,(5)}'::text[]) buyer;
          SELECT seckill_return(2, order_id, 2, 'rma-1') FROM seckill.orders WHERE buyer_id = '12e3'}
    );
    is( export( 2, 'returned,buyer_id,price' )->{content} =~ tr/\r//dr, <<~"CSV", 'in the columns that are named' );
        \xEF\xBB\xBFreturned,buyer_id,price
        2,"'12e3","'12.500"
        0,"'1.10","'12.500"
        0,"'1/2","'12.500"
        0,"'(5)","'12.500"
        CSV
    is( export( 2, 'all' )->{content},     export(2)->{content}, 'all is the default' );
    is( export( 2, $_ )->{json}{member}, 'columns',            "$_ is refused" ) for 'colour', 'price,price';
};

subtest 'a group has its members\' orders' => sub {
    $node->sql(
        q{SELECT seckill_create_group(30, 'Boot');
          SELECT seckill_create_sale(id, 'Size ' || id, 1000, group_id => 30) FROM generate_series(31, 34) id;
          SELECT count(*) FROM (VALUES (34, 1), (31, 1000), (33, 999), (34, 2)) AS rounds (id, buyers),
              seckill_execute_batch(id, ARRAY(SELECT concat_ws(' ', id, buyers, generate_series(1, buyers))))}
    );
    my $orders = 'SELECT order_id FROM seckill.orders WHERE sale_id BETWEEN 31 AND 34';
    is( export( 30, 'order_id' )->{content} =~ s/\A.*\n|\r|\r\n\z//gr =~ s/\n\z//r,
        $node->sql("$orders ORDER BY sale_id, 1"), 'in the export' );

    my ( $after, @listed ) = (q{});
    while ( defined $after ) {
        my $page = $gateway->admin( 'GET', "/v1/admin/sales/30/orders?limit=700&after=$after" )->{json};
        push @listed, @{ $page->{orders} };
        $after = $page->{next};
    }
    is( join( "\n", map { $_->{order_id} } @listed ), $node->sql("$orders ORDER BY 1"), 'and in the list' );
    is( "$listed[0]{group_name}, $listed[0]{sale_name}", 'Boot, Size 34', 'with their names' );
};

subtest 'every order is there once, wherever the pages end' => sub {
    for my $count ( 1000, 2500 ) {
        sell( $count, $count );
        my ( undef, @lines ) = split /\r\n/, export($count)->{content};
        is(
            join( "\n", map { ( split /,/ )[1] } @lines ),
            $node->sql("SELECT order_id FROM seckill.orders WHERE sale_id = $count ORDER BY 1"),
            "$count orders"
        );
    }
};

sub orders_read {
    $gateway->stop;
    $node->wait_until(
        q{SELECT count(*) = 0 FROM pg_stat_activity
                        WHERE backend_type = 'client backend' AND usename = 'operator'}
    );
    $gateway = Seckill::Gateway->start( $node, admin => 1 );
    return $node->sql(q{SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 'order_data'});
}

subtest 'a page reads only its own orders, though the statistics are from before the rush' => sub {
    for my $sale_id ( 8, 9 ) {
        sell( $sale_id, 10_000 );
        my $before = orders_read();
        export($sale_id);
        $gateway->admin( 'GET', "/v1/admin/sales/$sale_id/orders?$_" )
          for qw(sort=oldest sort=newest sort=newest&after=999999 buyer_id=buyer+5000);
        cmp_ok( orders_read() - $before, '<', 15_000, $sale_id == 8 ? 'with none' : 'with those of earlier sales' );
        $node->sql('ANALYZE seckill.order_data');
    }
};

# Makes the operators' seckill_check() wait for a lock that the test holds.
$node->sql(
    q{ALTER FUNCTION seckill_check RENAME TO real_check;
      CREATE FUNCTION seckill_check(bigint) RETURNS TABLE (problem text, detail text) LANGUAGE sql
          AS 'SELECT pg_advisory_xact_lock_shared(1); SELECT problem, detail FROM real_check($1)'}
);
$gateway = Seckill::Gateway->start( $node, admin => 1 );

subtest 'slow checks and exports do not hold up a payment' => sub {
    my $order = $node->sql('SELECT min(order_id) FROM seckill.orders WHERE sale_id = 1000');
    $lock->query_safe('SELECT pg_advisory_lock(1)');
    my @pending = map { begin("/v1/admin/sales/1000/$_") } ( 'check', 'orders.csv' ) x 8;
    $node->wait_until('SELECT count(*) > 0 FROM pg_locks WHERE NOT granted');

    is( $gateway->admin( 'POST', "/v1/admin/sales/1000/orders/$order/confirm" )->{json}{result},
        'confirmed', 'it is confirmed while they wait' );
    $lock->query_safe('SELECT pg_advisory_unlock(1)');
    is( join( q{}, map { answer($_)->{status} } @pending ), '200' x 16, 'and they all finish' );
};

# A table lock queues behind the first page's query and ahead of the second's, so the export stops
# between the two.
sub interrupt_export {
    my ($interruption) = @_;
    my $next_in_line = $node->session;
    $lock->query_safe('BEGIN; LOCK seckill.order_data');
    my $socket = begin('/v1/admin/sales/2500/orders.csv');
    $node->wait_until('SELECT count(*) = 1 FROM pg_locks WHERE NOT granted');
    $next_in_line->query_until( qr/sent/, "\\echo sent\nBEGIN; LOCK seckill.order_data;\n" );
    $node->wait_until('SELECT count(*) = 2 FROM pg_locks WHERE NOT granted');
    $lock->query_safe('COMMIT');
    is( scalar <$socket>, "HTTP/1.1 200 OK\r\n", 'the download starts' );
    $node->wait_until(q{SELECT count(*) = 1 FROM pg_locks WHERE NOT granted AND mode = 'AccessShareLock'});

    $interruption->( $next_in_line, $socket );
    $next_in_line->query_safe('COMMIT');
    $next_in_line->quit;
    return $socket;
}

sub broken_ok {
    my ($socket) = @_;
    my $rest = do { local $/ = undef; <$socket> };
    is( scalar( () = $rest =~ /,buyer \d+,/g ), 1000, 'the first page arrives' );
    return unlike( $rest, qr/\r\n0\r\n\r\n\z/, 'and the download breaks off, without a last chunk' );
}

subtest 'an operator gives up on a download' => sub {
    interrupt_export( sub { my ( undef, $socket ) = @_; close $socket } );
    is( export(2500)->{content} =~ tr/\n//, 2501, 'the next one is whole' );
};

subtest 'the database fails midway' => sub {
    broken_ok(
        interrupt_export( sub { $node->sql('SELECT pg_terminate_backend(pid) FROM pg_locks WHERE NOT granted') } ) );
};

subtest 'the sale is deleted midway' => sub {
    $node->sql('SELECT seckill_cancel(2500, order_id) FROM seckill.orders WHERE sale_id = 2500');
    broken_ok( interrupt_export( sub { my ($session) = @_; $session->query_safe('SELECT seckill_drop_sale(2500)') } ) );
    is( export(2500)->{headers}{'content-disposition'}, undef, 'a refusal is not offered as a file' );
};

$lock->quit;
done_testing();
