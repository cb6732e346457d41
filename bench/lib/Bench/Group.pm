# Shorthand for the modules of Group/, whose function groups() returns one or more groups.
#
# A group is measured in rounds, each of which runs every workload once, so that a drift of the
# machine touches all sides alike. It is a hash:
#
#     name, title
#     repeats    optional: another number of rounds than the method has
#     prepare    optional: a function that runs once, before the rounds
#     audit      optional: one that runs after them, and voids them by dying
#     workloads  from seckill(), variant(), peer() and limit(). The function of each returns a table
#                from Bench::Load, to which it may add figures of its own under the key "facts".
#     claims     from claim(). The function of each computes a figure from a round's tables. It
#                may have a target (at_least or at_most), an aim beyond that, and a unit.
#                A headline stands in docs/performance.md. One from versus() stands there and in
#                README.md, with both rates.
package Bench::Group;

use strict;
use warnings;

use Exporter qw(import);

use Bench::Results qw(ratio);

our @EXPORT_OK = qw(seckill variant peer limit claim versus);

sub seckill {
    my ($name, $label, $run) = @_;
    return { side => 'seckill', name => $name, label => $label, run => $run };
}

# Another version of seckill, or another kind of sale, to compare with. The chart leaves these out.
sub variant {
    my @arguments = @_;
    return { %{ seckill(@arguments) }, side => 'variant' };
}

# The rival is the seckill workload that does the same job.
sub peer {
    my ($name, $label, $rival, $run) = @_;
    return { side => 'peer', name => $name, label => $label, run => $run, rival => $rival };
}

sub limit {
    my ($name, $label, $run) = @_;
    return { side => 'limit', name => $name, label => $label, run => $run };
}

sub claim {
    my ($label, $function, %target) = @_;
    return { label => $label, of => $function, %target };
}

# The ratio of two workloads' rates: seckill's, and that of the Redis stack at the same work.
sub versus {
    my ($work, $ours, $theirs, %target) = @_;
    return claim("$work: seckill / Redis stack", ratio($ours, $theirs), %target, work => $work, pair => [ $ours, $theirs ]);
}

1;
