# Buyers reach two gateways through deploy/nginx.conf.
use strict;
use warnings;

use IPC::Run qw(run);
use JSON::PP qw(decode_json);
use PostgreSQL::Test::Utils qw(append_to_file system_or_bail);
use Seckill::Cluster;
use Seckill::Deploy  qw(adapt start_program);
use Seckill::Gateway qw(eventually jwt);
use Test::More;

my $directory = PostgreSQL::Test::Utils::tempdir();
my $shop      = Seckill::Cluster->start_new('shop');
$shop->sql(q{SELECT seckill_create_sale(1, 'Kettle', 100)});

my @gateways = map {
    Seckill::Gateway->start($shop, accounts => 'true', 'trusted-proxies' => '127.0.0.1', 'access-log' => q{-})
} 1, 2;
my ($http_port, $https_port) = map { PostgreSQL::Test::Cluster::get_free_port() } 1, 2;
my $site = "https://shop.example.com:$https_port";

sub start_nginx {
    system_or_bail(
        qw(openssl req -x509 -noenc -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=shop.example.com),
        -out    => "$directory/fullchain.pem",
        -keyout => "$directory/privkey.pem"
    );
    adapt(
        'nginx.conf', "$directory/seckill.conf",
        '10.0.0.11:8080'   => '127.0.0.1:' . $gateways[0]->port,
        '10.0.0.12:8080'   => '127.0.0.1:' . $gateways[1]->port,
        'listen 80'        => "listen 127.0.0.1:$http_port",
        'listen 443'       => "listen 127.0.0.1:$https_port",
        '/etc/ssl/seckill' => $directory,
        '/var/lib/nginx'   => $directory,
    );
    my $temporary = join q{ }, map { "${_}_temp_path $_;" } qw(client_body proxy fastcgi uwsgi scgi);
    append_to_file("$directory/nginx.conf",
        "daemon off; pid nginx.pid; error_log stderr; events {} http { access_log off; $temporary include seckill.conf; }");
    start_program('nginx', qw(nginx -e stderr -c nginx.conf -p), $directory);
    eventually('nginx listens', sub { curl("$site/v1/time")->{status} });
    return;
}

# The buyer's address is 127.0.0.7, so that it differs from nginx's.
sub curl {
    my @arguments = @_;
    my @route     = map { ('--resolve', "shop.example.com:$_:127.0.0.1") } $http_port, $https_port;
    run([ qw(curl -si --noproxy * --interface 127.0.0.7 --cacert), "$directory/fullchain.pem", @route, @arguments ],
        '>', \my $output);
    my ($head, $content) = split /\r\n\r\n/, $output, 2;
    my %answer = (content => $content, map { /\A([\w-]+): (.*)/ ? (lc $1, $2) : () } split /\r\n/, $head // q{});
    @answer{qw(protocol status)} = ($head // q{}) =~ /\A(\S+) (\d+)/;
    return \%answer;
}

sub as_buyer {
    my ($buyer, @arguments) = @_;
    return curl('-H', 'Authorization: Bearer ' . jwt($buyer), @arguments);
}

sub buy {
    my ($buyer, @arguments) = @_;
    return as_buyer($buyer, '-X', 'POST', "$site/v1/sales/1/orders", @arguments);
}

sub available {
    return decode_json(curl("$site/v1/sales/1")->{content})->{available};
}

start_nginx();

subtest 'buyers come over TLS' => sub {
    is_deeply([ @{ buy('ann') }{qw(protocol status)} ],              [ 'HTTP/2',   201 ], 'with HTTP/2');
    is_deeply([ @{ buy('bob', '--http1.1') }{qw(protocol status)} ], [ 'HTTP/1.1', 201 ], 'or without');
    is(curl("http://shop.example.com:$http_port/?a=b")->{location}, 'https://shop.example.com/?a=b', 'plain HTTP leads there');
    is(curl("$site/v1/sales/1/orders", '-H', 'Authorization: Bearer ' . jwt('ann', groups => 'g' x 11_000))->{status},
        200, 'with a token of 15 kB');
    is(curl("$site/metrics")->{status}, 404, "the operators' routes are not served");

    my @register = ("$site/v1/accounts", '--json', '{"login": "cy@example.com", "password": "correct horse battery"}');
    like(curl(@register)->{'set-cookie'}, qr/; Secure/, "a session's cookie is for TLS only");
    is(buy('dee', '-H', "Origin: $site")->{status}, 201, 'the gateway knows its own origin');
    is(curl('-X', 'DELETE', "$site/v1/sessions", '-H', "Origin: $site")->{status}, 204, 'also where it asks for that');
};

subtest 'both gateways sell, and know who is buying' => sub {
    is_deeply([ map { buy("buyer$_", '-H', 'X-Forwarded-For: 192.0.2.1')->{status} } 1 .. 26 ], [ (201) x 26 ], '26 buy');
    for my $gateway (@gateways) {
        ok(eventually('it is logged', sub { $gateway->log_text =~ /^(?=.*127[.]0[.]0[.]7)(?=.*POST)/m }),
            "a gateway logs the buyer's address");
        unlike($gateway->log_text, qr/192[.]0[.]2[.]1/, 'and not the one that the buyer claimed');
    }
};

subtest 'a buyer stays with one gateway' => sub {
    my $token = jwt('ann');
    for my $header ("Authorization: Bearer $token", "Cookie: seckill_session=$token") {
        my @before = map { $_->metric('responses_total{status="2xx"}') } @gateways;
        curl('-H', $header, "$site/v1/sessions") for 1 .. 8;
        my @served = map { $_->metric('responses_total{status="2xx"}') - shift @before } @gateways;
        is(join(q{ }, sort @served), '0 8', 'by ' . $header =~ s/:.*//r);
    }
};

subtest 'public reads are cached, and no others' => sub {
    for my $path (q{/}, '/v1/sales', '/v1/sales/1') {
        ok(eventually("$path is cached", sub { curl("$site$path")->{'x-cache'} eq 'HIT' }), $path);
    }
    is(curl("$site/", '-H', 'Accept-Encoding: gzip')->{'content-encoding'}, 'gzip', 'a page is compressed for some');
    is(curl("$site/")->{'content-encoding'},                                undef,  'and plain for others');

    $shop->sql('SELECT seckill_restock(1, 1000)');
    ok(eventually('the copy lapses', sub { available() == 1071 }), 'a restock shows');

    isnt(curl("$site/v1/time")->{content}, curl("$site/v1/time")->{content}, 'the clock moves');
    is(decode_json(as_buyer($_, "$site/v1/sales/1/orders")->{content})->{orders}[0]{buyer_id}, $_, "$_ sees their own order")
      for qw(ann bob);
};

subtest 'the gateways stop' => sub {
    $gateways[0]->stop;
    is_deeply([ map { buy("late$_")->{status} } 1 .. 6 ], [ (201) x 6 ], 'one is enough to sell');
    $gateways[1]->stop;
    is(buy('last')->{status}, 502, 'with none, nothing is sold');
    ok(eventually('the copy is stale', sub { curl("$site/v1/sales/1")->{'x-cache'} eq 'STALE' }), "but the sale's page stays up");
    is($shop->stock(1), '1065|0|35', 'each buyer has one kettle');
    $shop->check_ok;
};

done_testing;
