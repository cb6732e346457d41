#!/usr/bin/env perl
# Measures the chosen groups, or all, under scripts/staged.sh. Each is saved as JSON when it ends,
# and at last the page is drawn as it would be from this run alone.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib", "$FindBin::Bin/../test/lib";

use Module::Load qw(load);

use Bench::Machine qw(describe_machine);
use Bench::Method  qw(method);
use Bench::Page    qw(write_pages);
use Bench::Postgres;
use Bench::Report  qw(claims_text);
use Bench::Results qw(failures load_groups save_group);
use Bench::Rounds  qw(measure_group select_groups);

# The modules of lib/Bench/Group/, in the order in which they are run and reported.
my @TOPICS = qw(Https Connections Orders Refusals Plain Payments Seats Line Serving Codes Fairness Catalogue Webhooks Overload Endurance);

sub groups_of {
    my ($topic) = @_;
    load "Bench::Group::$topic";
    return "Bench::Group::$topic"->groups;
}

STDOUT->autoflush;
local @SIG{qw(INT TERM HUP)} = (sub { die "interrupted\n" }) x 3;

my @groups = map { groups_of($_) } @TOPICS;
$groups[$_]{position} = $_ for 0 .. $#groups;
@groups = select_groups($ARGV[0] // q{}, @groups);

my %conditions = (machine => describe_machine(), method => method());
save_group($ENV{STAGE_OUTPUT}, { %{ measure_group($_) }, %conditions }) for @groups;
Bench::Postgres->stop_shared;

my @measured = load_groups($ENV{STAGE_OUTPUT});
printf "\n%s\nDone in %d s.\n", claims_text(@measured), time - $^T;
print "A smoke run shows that the benchmark works. Its figures mean nothing.\n" if method()->{smoke};
write_pages($ENV{STAGE_OUTPUT}, @measured);

my @failed = failures(@measured);
die "These failed: @failed\n" if @failed;
