#!/usr/bin/env perl
# Runs the given test files of any kind, two at a time, under scripts/staged.sh.
# Every kind is made to speak TAP, so that one harness counts them all.
use strict;
use warnings;

use File::Basename qw(basename dirname);
use File::Copy     qw(copy);
use File::Path     qw(make_path);
use List::Util     qw(sum0);
use TAP::Harness;

my $FILE_TIMEOUT_S = $ENV{TEST_TIMEOUT_S} // 900;

open my $pg_config, '-|', 'pg_config', '--pgxs' or die "cannot run pg_config: $!\n";
my $tools = dirname(scalar <$pg_config>) . '/../test';
close $pg_config;

sub test_name {
    my ($file) = @_;
    return basename($file) =~ s/[.]\w+\z//r;
}

sub work_directory {
    my ($file) = @_;
    return "$ENV{STAGE}/tap/" . $file =~ tr{/}{_}r;
}

# These are about shared memory or C's pause points alone.
my $NATIVE = qr/\A(?:preload_|same_lane)/;

# pg_regress files share a cluster, and so do isolation specs: once in each of regress.sh's modes,
# unless MODES or EDITION picks. The shared specs run on the plain edition only if it is picked alone.
sub regress_jobs {
    my ($kind, @files) = @_;
    my $modes  = ($ENV{EDITION} // q{}) eq 'plain' ? 'plain' : $ENV{MODES} // 'preloaded unloaded plain';
    my $shares = $kind eq 'regress' || $modes eq 'plain';
    my @native = map { test_name($_) } grep { !m{^test/plain/} } @files;
    my %names  = (
        preloaded => \@native,
        unloaded  => [ grep { !/^preload/ } @native ],
        plain     => [ grep { !/$NATIVE/ } map { test_name($_) } grep { $shares || m{^test/plain/} } @files ],
    );
    return map { [ "$kind, $_", 'scripts/regress.sh', $kind, $_, @{ $names{$_} } ] }
      grep { @{ $names{$_} // die "$_ is not a mode\n" } } split /[ ,]/, $modes;
}

sub perl_job {
    my ($file) = @_;
    my $directory = work_directory($file);
    make_path($directory);
    return [
        $file, 'env',
        "TESTDIR=$directory",
        "TESTDATADIR=$directory/tmp_check",
        "TESTLOGDIR=$directory/tmp_check/log",
        "PG_TEST_PORT_DIR=$ENV{STAGE}/ports",
        "PG_REGRESS=$tools/regress/pg_regress",
        $^X, "-I$tools/perl", $file
    ];
}

sub file_job {
    my ($file) = @_;
    return perl_job($file) if $file =~ /[.]pl\z/;
    return [ $file, 'scripts/node-test.sh', $file ] if $file =~ /[.]m?js\z/;
    return [ $file, 'env', 'CMOCKA_MESSAGE_OUTPUT=TAP', 'build/unit/' . test_name($file) ]
      if $file =~ /[.]c\z/;
    return [ $file, $file ] if $file =~ /[.]sh\z/;
    die "$file is not a kind of test that this script knows\n";
}

sub keep_logs {
    my ($file) = @_;
    copy($_, $ENV{STAGE_OUTPUT}) for glob work_directory($file) . '/tmp_check/log/*';
    return;
}

# A file that dies, or runs no test, has failed even if no assertion did.
sub failures {
    my ($parser) = @_;
    return scalar($parser->failed)
      || ($parser->has_problems || !($parser->tests_run || $parser->skip_all) ? 1 : 0);
}

my @jobs = (
    regress_jobs('regress',   grep { /[.]sql\z/ } @ARGV),
    regress_jobs('isolation', grep { /[.]spec\z/ } @ARGV),
    map { file_job($_) } grep { !/[.](?:sql|spec)\z/ } @ARGV
);
my %command = map { $_->[0] => [ 'timeout', '--foreground', $FILE_TIMEOUT_S, @{$_}[ 1 .. $#{$_} ] ] } @jobs;

my $harness = TAP::Harness->new(
    {
        jobs      => $ENV{JOBS}    // 2,
        verbosity => $ENV{VERBOSE} // 0,
        timer     => 1,
        failures  => 1,
        exec      => sub { $command{ $_[1] } },
    }
);
my $results = $harness->runtests(map { $_->[0] } @jobs);

keep_logs($_) for $results->descriptions;
my $failed = sum0 map { failures($_) } $results->parsers;
print "Logs and actual outputs are in $ENV{OUTPUT_DIR}/\n" if $failed;
printf "%d passed, %d failed\n", $results->passed - $results->skipped, $failed;
exit($failed ? 1 : 0);
