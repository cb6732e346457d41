# Runs build/seckill-load. Its options are given as a hash, and its table comes back as one:
# $table->{sold_out}{p99_ms}.
package Bench::Load;

use strict;
use warnings;

use Exporter   qw(import);
use List::Util qw(sum0);
use POSIX      ();

use Seckill::System qw(children_of read_if_present);

our @EXPORT_OK = qw(run_load run_generator load_command parse_table);

my %IS_FLAG = map { $_ => 1 } qw(announce enter progress reconnect tail tls);

sub load_command {
    my ($protocol, %options) = @_;
    my @command = ('build/seckill-load', $protocol);
    for my $name (sort keys %options) {
        my $value = $options{$name};
        push @command, $IS_FLAG{$name} ? "--$name" : map { "--$name=$_" } ref $value ? @{$value} : $value;
    }
    return @command;
}

sub parse_table {
    my ($text) = @_;
    my ($header, @rows) = map { [split] } split /\n/, $text;
    my %table;
    for my $row (@rows) {
        $table{ $row->[0] } = { map { $header->[$_] => 0 + $row->[$_] } 1 .. $#{$header} };
    }
    return \%table;
}

# Naming the event leaves perf's record of new processes on.
sub tell_perf {
    my ($command) = @_;
    POSIX::write($ENV{PERF_CONTROL_FD}, "$command\n", 1 + length $command) if $ENV{PERF_CONTROL_FD};
    return;
}

# A process's own clock ticks, and those of the children that it has reaped.
sub ticks_of {
    my ($pid) = @_;
    my @fields = split q{ }, read_if_present("/proc/$pid/stat") =~ s/.*[)]//sr or return (0, 0);
    return ($fields[11] + $fields[12], $fields[13] + $fields[14]);
}

# Processor time so far of a server and its children. One that is reaped meanwhile could count twice.
sub server_seconds {
    my ($pid) = @_;
    my $reaped_before = (ticks_of($pid))[1];
    my $children      = sum0 map { ticks_of($_) } children_of($pid);
    my ($own, $reaped) = ticks_of($pid);
    return server_seconds($pid) if $reaped != $reaped_before;
    return ($own + $reaped + $children) / POSIX::sysconf(POSIX::_SC_CLK_TCK);
}

# Runs any command that prints such a table. "expect" lists the results that may come, ['ok'] by
# default: a run that was quietly refused must not pass for a fast one. "servers" lists the
# processes whose time is charged to the answers.
sub run_generator {
    my ($command, %options) = @_;
    my %expected = map { $_ => 1 } 'all', @{ $options{expect} // ['ok'] };
    my $seconds  = sub { sum0 map { server_seconds($_) } @{ $options{servers} // [] } };

    # Opening the connections is no part of the answers' cost.
    open my $output, '-|', @{$command} or die "cannot run $command->[0]: $!\n";
    readline $output if grep { $_ eq '--announce' } @{$command};
    my $before = $seconds->();
    tell_perf('enable cpu-clock');
    my $text = do { local $/ = undef; <$output> };
    close $output or die "failed: @{$command}\n";
    tell_perf('disable cpu-clock');

    my $table = parse_table($text);
    die "unexpected results:\n$text\n" if grep { !$expected{$_} } keys %{$table};
    $table->{facts}{server_us} = 1e6 * ($seconds->() - $before) / $table->{all}{count} if $options{servers};
    return $table;
}

sub run_load {
    my ($protocol, %options) = @_;
    my %own = delete %options{qw(expect servers)};
    return run_generator([ load_command($protocol, %options, announce => 1) ], %own);
}

1;
