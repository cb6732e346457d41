# Shops whose databases are not in UTF-8. Their clients, like the gateway, speak UTF-8.
use strict;
use warnings;
use utf8;

use Encode qw(decode_utf8 encode_utf8);
use Seckill::Cluster;
use Seckill::Gateway qw(answer);
use Test::More;

my $server = Seckill::Cluster->start_new('server');

sub create_shop {
    my ($encoding) = @_;
    my $database = lc $encoding;
    $server->sql("CREATE DATABASE $database ENCODING '$encoding' TEMPLATE template0");
    $server->safe_psql($database, 'CREATE EXTENSION seckill');
    return $database;
}

sub ask {
    my ($database, $sql) = @_;
    return decode_utf8($server->safe_psql($database, encode_utf8("SET client_encoding = 'UTF8';\n$sql")));
}

# For each encoding: a product, a buyer, a space that its keyboards type, and two spellings of a code.
my %shops = (
    LATIN1    => [ 'Théière', 'Zoë',  "\N{NO-BREAK SPACE}", 'grünÿµ', 'GRÜNÿµ' ],
    WIN1251   => [ 'Чайник',  'Юля',  "\N{NO-BREAK SPACE}", 'ёлка', 'ЁЛКА' ],
    EUC_CN    => [ '水壶',    '张三', "\N{IDEOGRAPHIC SPACE}", '茶tea', '茶ＴＥＡ' ],
    SQL_ASCII => [ '水壶',    'Zoë',  "\N{IDEOGRAPHIC SPACE}", 'grün', 'ＧＲÜＮ' ],
);

for my $encoding (sort keys %shops) {
    my ($product, $buyer, $space, $code, $typed) = @{ $shops{$encoding} };
    my $database = create_shop($encoding);

    ask($database, <<"SQL");
SELECT seckill_subscribe('$buyer');
SELECT seckill_create_sale(1, '$product', 1, gate => 'captcha', details => '{"maker": "$product"}');
SQL
    my ($challenge, $question) = split /[|]/, ask($database, "SELECT challenge, question FROM seckill_challenge(1, '$buyer')");
    my $token = ask($database, "SELECT token FROM seckill_expose(1, '$buyer', '$challenge', ($question) || '$space')");

    ask($database, "SELECT seckill_create_sale(9, 'Mug', 1, '2100-01-01'), seckill_add_codes(9, ARRAY['$code'])");
    is(ask($database, "SELECT seckill_redeem(9, '$buyer', '$space$typed')"), 'ok', "$encoding: a code is folded");

    my $gateway = Seckill::Gateway->start($server, dbname => $database, admin => 1);
    my $sale    = $gateway->request('GET', '/v1/sales/1')->{json};
    is_deeply([ $sale->{name}, $sale->{details}{maker} ], [ $product, $product ], "$encoding: the storefront reads well");
    is($gateway->buy(1, $buyer, key => 'k', json => { token => $token })->{json}{result},
        'ok', "$encoding: a token from SQL buys over HTTP");
    is(ask($database, "SELECT result FROM seckill_execute(1, '$buyer', request_id => 'k')"),
        'replayed', "$encoding: both doors mean the same buyer");
    is(ask($database, "SELECT buyer_id FROM seckill_events('$buyer')"), $buyer, "$encoding: so does the event");
    like(decode_utf8($gateway->admin('GET', '/v1/admin/sales/1/orders.csv')->{content}),
        qr/,$buyer,/, "$encoding: and the export");
    is(ask($database, 'SELECT * FROM seckill_check()'), q{}, "$encoding: the books balance");
    $gateway->stop;
}

note 'a buyer whose id LATIN1 cannot hold, in the middle of a crowd';
ask('latin1', q{SELECT seckill_create_sale(2, 'Kettle', 100), seckill_create_sale(3, 'Camera', 100, gate => 'token')});
my $gateway = Seckill::Gateway->start($server, dbname => 'latin1', admin => 1);
my @crowd   = ((map { "Zoë $_" } 1 .. 10), '张三', (map { "René $_" } 1 .. 10));

# Stopping the gateway while the requests arrive makes it find them all at once.
sub statuses_together {
    my ($path) = @_;
    kill 'STOP', $gateway->pid;
    my @sockets = map { $gateway->send_raw(Seckill::Gateway::format_request('POST', $path, buyer => $_)) } @crowd;
    kill 'CONT', $gateway->pid;
    return [ map { answer($_)->{status} } @sockets ];
}

is_deeply(statuses_together('/v1/sales/2/orders'), [ (201) x 10, 400, (201) x 10 ], 'is refused a purchase, alone');
is(ask('latin1', 'SELECT sold FROM seckill.sales WHERE sale_id = 2'), 20, 'and takes no stock');
is_deeply(statuses_together('/v1/sales/3/token'), [ (200) x 10, 400, (200) x 10 ], 'is refused a token, alone');
is($gateway->admin('PATCH', '/v1/admin/sales/2', json => { name => '水壶' })->{status}, 400, 'such a name is refused too');

# Only SQL_ASCII lets in bytes that are not text.
$server->safe_psql('sql_ascii', q{SELECT seckill_create_sale(2, E'Th\xe9i\xe8re', 1)});
$gateway = Seckill::Gateway->start($server, dbname => 'sql_ascii');
is($gateway->buy(2, 'ann')->{json}{result}, 'ok', 'a sale whose name is not UTF-8 still sells');
is($gateway->request('GET', '/v1/sales/2')->{status}, 500, 'but cannot be shown');
like($gateway->log_text, qr/invalid byte sequence for encoding "UTF8"/, 'and the log says why');

done_testing;
