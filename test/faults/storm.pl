# A sale on its worst day: faults rain on a busy shop, and afterwards nothing is missing.
#
# SEED picks the faults and the actors' choices. The FAULTS are spread evenly over at least REQUESTS
# purchases by HTTP. The second half of the run kills nothing, and with WATCH_MEMORY it must show
# flat memory.
use strict;
use warnings;

use lib 'test/faults/lib';

use Faults::Audit;
use Faults::Deck;
use Faults::Link;
use Faults::Memory;
use Faults::Shop;
use Seckill::Cluster;
use Seckill::System qw(read_file);
use Test::More;

my $SEED     = $ENV{SEED}     // 1;
my $FAULTS   = $ENV{FAULTS}   // 36;
my $REQUESTS = $ENV{REQUESTS} // 50_000;

note "seed $SEED";

# As in every test cluster, fsync is off: killing a process does not lose what the kernel holds.
my $node   = Seckill::Cluster->start_new('shop', settings => { restart_after_crash => 'on', shared_buffers => '128MB' });
my %links  = map { $_ => Faults::Link->start($node) } qw(east west);
my $shop   = Faults::Shop->open_for_business($node, seed => $SEED, map { $_ => $links{$_}->address } keys %links);
my $memory = Faults::Memory->new($shop);
my $deck   = Faults::Deck->new($shop, seed => $SEED, links => \%links, memory => $memory);
my %dealt;

for my $count (1 .. $FAULTS) {
    $shop->wait_for_tally(requests => $REQUESTS * $count / $FAULTS);
    my $fault = $deck->deal;
    $dealt{$fault}++;
    $shop->wait_for_tally(ok => $shop->tally->{ok} + 1) if $fault =~ /\Akill/;
    $deck->spare_the_west if $count == int($FAULTS / 2);
    $memory->sample       if $count > $FAULTS / 2;
    diag sprintf '%d faults and %d requests after %d s', $count, $shop->tally->{requests}, time - $^T
      if $count % 50 == 0;
}
$shop->wait_for_tally(requests => $REQUESTS, baskets => 1, returns => 3, paid_cancels => 3, refunds => 3);
$shop->wind_down;
$_->stop for values %links;

my $tally = $shop->tally;
note sprintf '%10d  seconds', time - $^T;
note sprintf '%10d  %s', $dealt{$_},   $_ for sort keys %dealt;
note sprintf '%10d  %s', $tally->{$_}, $_ for sort keys %{$tally};

cmp_ok($tally->{recovered}, '>', 0, 'buyers who lost their answer found their order by its key') if $FAULTS;
is(join(q{}, read_file($node->logfile) =~ /^.*(?:PANIC|TRAP|deadlock detected|terminated by signal (?!9:)).*\n/mg),
    q{}, 'the server neither deadlocked nor crashed by itself');
Faults::Audit::all_ok($shop);
$memory->flat_ok if $ENV{WATCH_MEMORY};

done_testing;
