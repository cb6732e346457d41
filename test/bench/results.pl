# The benchmark's bookkeeping, with stand-ins for workloads: what a failure costs, and how a group
# that is measured again reaches the page.
use strict;
use warnings;

use lib 'bench/lib';

use Cwd            qw(getcwd);
use File::Copy     qw(copy);
use File::Path     qw(make_path);
use File::Temp     ();
use SelectSaver;
use Test::More;

use Bench::Group    qw(claim limit peer seckill versus);
use Bench::Method   qw(method);
use Bench::Page     qw(write_pages);
use Bench::Results  qw(failures load_groups ratio save_group);
use Bench::Rounds   qw(measure_group select_groups);
use Seckill::System qw(read_file);

delete @ENV{qw(SMOKE REPEATS RUN_SECONDS)};

# A workload with one of these rates in each round. It fails when they run out.
sub at_rates {
    my @rates = @_;
    return sub {
        my %row = (per_second => shift(@rates) // die("an order is missing\n"), p50_ms => 1, p99_ms => 2);
        return { ok => {%row}, all => {%row}, facts => { server_us => 7 } };
    };
}

sub group {
    my ($name, %rates) = @_;
    return {
        name      => $name,
        title     => $name,
        position  => length $name,
        workloads => [
            peer('row', 'One row', 'single', at_rates(@{ $rates{row} // [ 10, 10, 10 ] })),
            seckill('single', 'Single calls', at_rates(@{ $rates{single} // [ 90, 50, 60 ] })),
            limit('insert', 'Bare insert', at_rates(100, 100, 100)),
        ],
        claims => [
            claim("$name / row",    ratio('single', 'row'),    at_least => 5, headline => 1),
            claim("$name / insert", ratio('single', 'insert'), at_least => 0.7),
        ],
    };
}

sub measure {
    my ($group) = @_;
    my $progress = File::Temp->new;
    my $silence  = SelectSaver->new($progress);
    return measure_group($group);
}

sub values_of {
    my ($measured) = @_;
    return [ map { $_->{value} } @{ $measured->{claims} } ];
}

my $whole = measure(group('orders'));
is_deeply([ @{ $whole->{claims}[0] }{qw(value low high)} ], [ 6, 5, 9 ], 'a ratio has a median and a range');
is_deeply([ failures($whole) ], [], 'a missed target is no failure');

my $broken = measure(group('orders', row => [10]));
is_deeply([ failures($broken) ], ['orders/row'], 'a workload fails in its second round');
is_deeply(values_of($broken), [ undef, 0.6 ], 'which costs only the ratio that needs it');
is(scalar(grep { $_->{row} } @{ $broken->{rounds} }), 0, 'and voids its first round');

for my $step (qw(prepare audit)) {
    my $measured = measure({ %{ group('orders') }, $step => sub { die "the stock is wrong\n" } });
    is_deeply(values_of($measured), [ undef, undef ], "a group that fails to $step has no figures");
}

my ($part) = select_groups('Orders/single, orders/insert', group('orders'), group('other'));
is_deeply(values_of(measure($part)), [0.6], 'a part of a group has the ratios that it can');
ok(!eval { select_groups('orders/fast', group('orders')) }, 'an unknown workload is refused');
like($@, qr/no workload "fast", only row, single, insert/, 'with the known ones');

my $publish  = getcwd() . '/bench/publish.pl';
my $checkout = File::Temp->newdir;
make_path("$checkout/docs", "$checkout/build/output/bench");
copy($_, "$checkout/$_") or die "cannot copy $_: $!\n" for qw(docs/performance.md README.md);

# Returns what publishing said, and the page.
sub publish {
    my ($commit, @measured) = @_;
    my %machine = map { $_ => $commit } qw(date commit processor cores memory_gib file_system flush_ms
      slow_flush_ms postgresql shared_buffers redis nginx h2o);
    save_group("$checkout/build/output/bench", { %{$_}, machine => \%machine, method => method() }) for @measured;
    return (scalar qx{cd $checkout && $^X $publish 2>&1}, read_file("$checkout/docs/performance.md"));
}

my ($said, $page) = publish('aaa', $broken, measure(group('orders-slow')));
like($said, qr{\AWrote [^\n]*\n[^\n]*again: orders/row\n\z}, 'publishing names what failed');
like($page, qr{^[|] orders / row [ |]* failed [|]$}m,        'and so does the page');

($said, $page) = publish('bbb', measure(group('orders', row => [ 400, 400, 400 ], single => [ 200, 200, 200 ])));
like($said, qr/\AWrote [^\n]*\n\z/,                          'the group is measured again');
like($page, qr{^[|] orders / row [|] 0.5 [|].* missed [|]$}m,   'and both sides of its ratios are new');
like($page, qr{^[|] orders-slow / row [|] 6 [|] 5 to 9 [|]$}m, 'the other group keeps its headline');
unlike($page, qr{^[|] orders / insert}m, 'a target that is met and is no headline stays off the page');
my $tables = read_file("$checkout/bench/results/README.md");
like($tables, qr{^[|] orders / insert [|] 2 [|].* met [|]$}m,     'and stands among the results');
like($tables, qr{^[|] One row [|] `ok` [|] 400 [|] 400 [|] 7 [|]}m, q{with the servers' time beside each rate});
like($page, qr/^- `orders`: .*`bbb`.*\n- `orders-slow`: .*`aaa`/m, 'the page says which run each is from');
like($page, qr/^[|] orders [|] One row [|] Single calls [|] 2 [|]$/m, 'and where a peer wins');
like(read_file("$checkout/docs/performance.svg"), qr/>400<.*>200</s, 'the chart is redrawn');

# The medians of the two rates, 60 and 10, would suggest a ratio of 6.
my $uneven = group('uneven', row => [ 10, 5, 30 ], single => [ 40, 60, 90 ]);
(undef, $page) = publish('ccc', measure({ %{$uneven}, claims => [ versus('Orders', 'single', 'row') ] }));
like($_, qr/^[|] Orders [|] 40 [|] 10 [|] 4 [|] 3 to 12 [|]$/m, 'the rates beside a ratio are of its own round')
  for $page, read_file("$checkout/README.md");

my %committed = map { $_ => read_file($_) } 'README.md', 'bench/results/README.md', glob 'docs/performance*';
write_pages($checkout, load_groups('bench/results'));
is(read_file("$checkout/$_"), $committed{$_}, "$_ is what the saved results give") for sort keys %committed;

done_testing;
